# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cases in which a cache is most likely to be in the way, with the local service off and on.
#
#   2 hosts; then 12, and 1,000 ports with no host; then 4,000

# shellcheck source=tests/guest/contest.sh
. /tests/guest/contest.sh

HOSTS=2
# The kernel resends a query after a tenth of its caller's time-out.
TO_H2=(way=cm dst=192.0.2.2 service=4420 timeout=2000)
TO_PORTS+=(timeout=2000)
MIN_SEEDS=5

setup() {
	param ats_publish 0
	cluster
	introduce h1 2
	heading "Hard cases: time, OpenSM's instructions and SA sends, stock against the service"
}

# needs PORTS LAYOUT [SM_OPTION...]: that subnet, unless it is the present one.
needs() {
	[[ $* != "${PRESENT-}" ]] || return 0
	if (($1 && HOSTS < 12)); then
		HOSTS=12
		cluster_grow 3
	fi
	subnet "$@"
	price_a_query
	PRESENT=$*
}

# play TITLE FAULTS OPTION...: FAULTS are separated by commas.
play() {
	echo "$1"
	IFS=, read -ra FAULTS <<<"$2"
	JOB=("${@:3}")
	contest 1
	show_sides
}

# bounded TITLE FAULTS OPTION...: the target is the general bound.
bounded() {
	play "$@"
	show_bounds
}

# target TEXT CONDITION: for the latest play.
target() {
	local verdict=MISSED

	((!($2))) || verdict=met
	[[ $MISSED != *DLID-or-SL* ]] || verdict='MISSED: DLID-or-SL'
	printf '    %-7s %s: %s\n' target "$1" "$verdict"
}

# ask_h2 [OPTION...]: a route, whatever comes of it.
ask_h2() { ulp h1 run "${TO_H2[@]}" "$@"; }

bench_slow_sa_with_qos() {
	qos_policy
	needs 0 dense -Q
	bounded 'QoS, the SA takes 20 ms: 512 services, two routes each, at once' 'sa delay 20' \
		"${TO_PORTS[@]}" "dgid=$(gid_of h2)" services=512 count=1024
}

bench_lossy_sa_with_qos() {
	local loss

	qos_policy
	needs 0 dense -Q
	for loss in 20 50; do
		LOSS=$loss bounded "QoS, $loss% of requests are lost: 100 services in turn" \
			"sa drop $loss" "${TO_H2[@]}" service=1000 services=100 count=100 serial=1
	done
}

set_sl() {
	qos_rule 4420 "$1"
	sm_signal HUP
	sleep 5
}

policy_changed_an_hour_ago() {
	set_sl 1
	ask_h2
	has sl=1
	set_sl 6
	# Stock remembers nothing, and an idle hour takes real seconds.
	((!SERVICE)) || sleep 3600
}

bench_old_policy() {
	qos_policy
	needs 0 dense -Q
	BEFORE=policy_changed_an_hour_ago play \
		"A port's SL changed from 1 to 6 an hour ago; the SA takes 1.2 s" 'sa delay 1200' \
		"${TO_H2[@]}"
	target 'SL 6' 'OURS[sl] == 6'
}

# dead_for SECONDS: h2 is known, and its path has expired when a route first meets the silence.
dead_for() {
	ask_h2
	ctl sa drop 100
	((SERVICE)) || return 0
	sleep 61
	ask_h2
	sleep $(($1 - 61))
}

# After the flush, the service knows only what this one route has taught it.
known_on_another_port() {
	flush h1
	ask_h2 service=4421
	sleep 1
}

peer_misses_probes() {
	dead_for 70
	ctl probes ignore h2 1 1
	{
		sleep 2
		ctl probes ignore h2 1 0
	} &
	while [[ -e /proc/$! ]]; do
		ask_h2 timeout=100
	done
	sleep 1
}

# dead_sa TITLE COMMAND
dead_sa() {
	needs 0 dense
	BEFORE=$2 play "$1" 'sa drop 100' "${TO_H2[@]}"
	target 'the route' 'OURS[ok] == 1'
}

bench_dead_sa() {
	dead_sa 'The SA has been dead for 12 minutes; a known peer' 'dead_for 720'
	dead_sa 'The SA is dead; a known peer on a new TCP port' known_on_another_port
	dead_sa 'The SA is dead; a known peer has just missed probes for 2 s' peer_misses_probes
}

bench_day_without_sa() { dead_sa 'The SA has been dead for a day; a known peer' 'dead_for 86400'; }

bench_slow_sa() {
	local ms

	needs 1000 dense
	for ms in 20 200; do
		bounded "1,000 ports, the SA takes $ms ms: 150 peers at once" "sa delay $ms" \
			"${TO_PORTS[@]}" peers=150 count=150 among=1000
	done
}

ALL=("${TO_PORTS[@]}" peers=1000 count=1000)

bench_lossy_sa() {
	needs 1000 dense
	LOSS=5 bounded '5% of SA packets are lost: 1,000 peers at once' 'sa lose 5' "${ALL[@]}"
}

bench_slow_and_lossy_sa() {
	needs 1000 dense
	LOSS=20 bounded 'The SA takes 1 s, and 20% of requests are lost: 8 peers at once' \
		'sa delay 1000,sa drop 20' "${TO_PORTS[@]}" peers=8 count=8
}

end_the_loss_soon() {
	{
		sleep 0.1
		ctl sa drop 0
	} &
}

bench_lost_burst() {
	local peers

	needs 1000 dense
	for peers in 150 1000; do
		BESIDE=end_the_loss_soon AFTER=wait bounded \
			"Every request is lost for 100 ms: $peers peers at once" 'sa drop 100' \
			"${TO_PORTS[@]}" "peers=$peers" "count=$peers"
	done
}

bench_hardened_sm() {
	needs 1000 dense
	HARDENED=1 bounded 'A hardened SM takes 20 ms: 1,000 peers at once' 'sa delay 20' \
		"${ALL[@]}"
}

# overloaded TITLE FAULTS
overloaded() {
	bounded "$1: 150 peers at once, who wait 30 s" "$2" \
		"${TO_PORTS[@]}" peers=150 count=150 timeout=30000
	bounded "$1: 1,000 peers at once, who wait 2 s" "$2" "${ALL[@]}"
	PLAYERS=12 bounded "$1: 12 hosts, 50 peers each, who wait 30 s" "$2" \
		"${TO_PORTS[@]}" peers=50 count=50 timeout=30000
}

bench_overloaded_sa() {
	needs 1000 dense
	overloaded 'The SA serves 100 a second' 'sa rate 100'
	overloaded 'It also sheds what would wait 0.5 s' 'sa rate 100,sa shed 500'
}

# know PEERS SECONDS: each player asked for that many, that long ago.
know() {
	local i

	((SERVICE)) || return 0
	for ((i = 1; i <= PLAYERS; i++)); do
		ulp "h$i" run "${TO_PORTS[@]}" "peers=$1" "count=$1"
	done
	sleep "$2"
}

bench_slow_peers() {
	needs 1000 dense
	BEFORE='know 1000 1' bounded '1,000 known peers answer probes in 5 ms' 'probes delay 5' \
		"${ALL[@]}"
}

# Too few for a table, so the first job is one long burst of single queries.
bench_slow_peers_in_turn() {
	needs 4000 split
	BEFORE='know 300 1' bounded '300 known peers answer probes in 1 ms, in turn' \
		'probes delay 1' "${TO_PORTS[@]}" peers=300 count=300 serial=1
}

start_slow_peers() { ulp h1 start "${TO_PORTS[@]}" peers=3999 count=3999; }

bench_quick_peer_behind_slow_ones() {
	needs 4000 split
	BEFORE='know 4000 1' BESIDE=start_slow_peers AFTER='ulp h1 finish' bounded \
		'4,000 known peers answer probes in 30 ms: the time of a quick one behind them' \
		'probes delay 30,probes delay port4000 1 0' "${TO_PORTS[@]}" dgid=fe80::2:c904:0:fa0
}

large_job_then_reregister() {
	know 2000 120
	every_host event @ reregister
	sleep 2
}

bench_small_jobs() {
	needs 4000 split
	PLAYERS=12 BEFORE=large_job_then_reregister play \
		'12 hosts ran a large job two minutes ago, and reregister: 3 peers each' '' \
		"${TO_PORTS[@]}" peers=3 count=3 serial=1
	target 'no table' 'OURS[tables] == 0'
	PLAYERS=12 play '90 of 4,000 ports have low LIDs: 12 hosts ask for 30 of those' '' \
		"${TO_PORTS[@]}" peers=30 count=30
	target 'no table' 'OURS[tables] == 0'
}
