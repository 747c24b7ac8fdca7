# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unmodified rdma_cm under faults, with the local service off and on.
#
#   a --- switch --- b, an NVMe client and its target, and 40 ports with no host

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh
# shellcheck source=tests/guest/storage.sh
. /tests/guest/storage.sh

B=dst=192.0.2.2 PORTS=dgid=fe80::2:c904:0:1

setup() {
	param ats_publish 0
	host a
	host b
	ctl add ports 40
	sm_start sm -s 3600
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	heading 'Under faults: time, SA queries and outcome'
	printf '%-52s %-34s %s\n' '' Stock ib_at
}

outcome() { echo "$(field ms) ms, $(sa_queries a) queries, $(field ok) ok"; }

# compare TITLE FUNCTION [ARGUMENT...]: it sets ANSWER or RESULT, with SERVICE 0 and then 1.
compare() {
	local results=() SERVICE RESULT

	for SERVICE in 0 1; do
		param local_service $SERVICE
		sleep 70
		ulp a run $B fresh=1 count=20 serial=1
		# The probe of a stale neighbour, 5 s on, has IPoIB ask for a path.
		sleep 10
		flush a
		ctl sa only a 1
		sa_reset
		RESULT=''
		"${@:2}"
		results+=("${RESULT:-$(outcome)}")
		sm_signal CONT
		ctl sa clear
	done
	printf '%-52s %-34s %s\n' "$1" "${results[@]}"
}

known() {
	ulp a run way=cm $B
	sleep 1
	sa_reset
}

dead_target() {
	nvme_connect -i 1 >/dev/null
	nvme_disconnect >/dev/null
	ctl link server 1 down
	sleep 3
	sa_reset
	timed fails nvme_connect -i 1 2>/dev/null
	RESULT="$TOOK_MS ms, $(sa_queries client) queries, fails"
	ctl link server 1 up
	eventually 30 ping -qc1 -W1 "$SERVER_IP"
}

bench_dead_target() {
	storage_network_up
	nvme_target_up
	compare 'NVMe connects to a known target that has died' dead_target
	nvme_target_down
	storage_network_down
}

new_lid() {
	known
	unheard a move_lid b $(($(lid_of b) + 100)) -s 3600
	sa_reset
	ulp a run way=cm $B connect=1
	RESULT=$(outcome)
	ctl event a 1 reregister
}

bench_new_lid() { compare 'Connect to a known peer that has a new LID' new_lid; }

replaced_hca() {
	local try slowest=0

	known
	replace_hca b "0x0002c90300000b0$SERVICE" 192.0.2.2/24
	sleep 2
	for ((try = 0; try < 60; try += 2)); do
		ulp a run way=cm $B connect=1
		(($(field ms) <= slowest)) || slowest=$(field ms)
		[[ $(field ok) == 0 ]] || break
		sleep 2
	done
	RESULT="tries of $slowest ms, $([[ $try == 60 ]] && echo 'down after' || echo 'up in') $try s"
	ip -n a neighbour flush dev ib0
}

bench_replaced_hca() { compare "The peer's HCA is replaced; a try every 2 s" replaced_hca; }

# routes FAULT OPTION...
routes() {
	ctl sa "$1"
	ulp a run way=cm $B "${@:2}"
}

second_wave() {
	routes 'delay 1700' count=1000
	sleep 1
	routes 'delay 1700' count=1000
}

pause() {
	sm_signal STOP
	ulp a start way=cm $B count=256 timeout=5000
	sleep 2.5
	sm_signal CONT
	ulp a finish
}

bench_slow_sa() {
	compare 'SA delay 1.7 s, 1,000 routes to one peer' routes 'delay 1700' count=1000
	compare '  and a second wave; queries of both' second_wave
	compare 'SA delay 2 s, 256 routes to one peer' routes 'delay 2000' count=256
	compare 'SA delay 20 s, one route' routes 'delay 20000' timeout=120000
	compare 'The SA pauses for 2.5 s, 256 routes' pause
}

# by_gid FAULT OPTION...: ib_sa_path_rec_get(), or with CALL=gid our API in its place.
by_gid() {
	local way=tree-gid

	((!SERVICE)) || way=${CALL:-tree-gid}
	ctl sa "$1"
	ulp a run "way=$way" $PORTS "${@:2}"
}

bench_overloaded_sa() {
	compare 'The SA serves 1 a second, 40 peers' by_gid 'rate 1' peers=40 count=40 timeout=300000
	CALL=gid compare '  through the API' by_gid 'rate 1' peers=40 count=40 timeout=300000
	CALL=gid compare 'SA delay 20 s, one path, through the API' by_gid 'delay 20000' timeout=120000
}

# dead_sa SECONDS: the peer was last asked for that long ago.
dead_sa() {
	[[ ! $1 ]] || known
	sleep "${1:-0}"
	sm_signal STOP
	ulp a run way=cm $B timeout=2000
}

silence_known() {
	dead_sa 61
	sleep 1
	sa_reset
	ulp a run way=cm $B timeout=2000
}

bench_dead_sa() {
	compare 'Dead SA, known peer' dead_sa 1
	compare 'Dead SA, expired entry' dead_sa 61
	compare '  and the next route' silence_known
	compare 'Dead SA, unknown peer' dead_sa ''
}

ignoring_peer() {
	known
	ctl probes ignore b 1 1
	ulp a run way=cm $B
	ctl probes ignore b 1 0
}

bench_ignoring_peer() { compare 'A known peer that ignores probes' ignoring_peer; }

bench_many_ports() {
	local ports=(routes 'delay 20' service=5000 services=1024 count=1024)

	compare 'SA delay 20 ms, 1,024 TCP ports of one peer' "${ports[@]}"
	qos_policy
	sm_stop
	sm_start sm -s 3600 -Q
	compare '  with QoS on' "${ports[@]}"
}

bench_crowd_publishes() {
	local i start

	for ((i = 10; i < 33; i++)); do
		ctl add hca "h$i" 1
		give "h$i" 1 b "h$i"
	done
	sm_signal HUP
	for ((i = 10; i < 33; i++)); do
		up b "h$i" "198.51.$i.1/24"
	done
	sa_reset
	ctl sa only attr 0x31
	ctl sa rate 4
	start=$SECONDS
	param ats_publish 1
	eventually 300 all_published b
	printf '%-52s %-34s %s\n' '25 ports publish, the SA serves 4 a second' - \
		"$((SECONDS - start)) s, $(awk '$3 == "0x31" { n += $6 } END { print n }' \
			"$FABRIC/sa_counts") queries"
	ctl sa clear
}
