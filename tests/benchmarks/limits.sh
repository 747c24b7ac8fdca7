# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the host pays at the manual's limits.
#
#   a, with a second HCA --- switch --- b, and 2,000 ports with no host

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh

B=dst=192.0.2.2 NOBODY_HAS=dst=192.0.2.99 PORTS=dgid=fe80::2:c904:0:1 MOST=131072

setup() {
	host a
	host b
	ctl add hca other 1
	give other 1 a ib1
	ctl add ports 2000
	sm_start sm -s 3600
	up a ib0 192.0.2.1/24
	up a ib1 198.51.100.1/24
	up b ib0 192.0.2.2/24
	published a b
}

# stall TITLE 'OPTION...' COMMAND...: from COMMAND until the requests have ended.
stall() {
	local outcome

	flush a
	ulp a run $B
	ctl sa only a 1 mask 0x800
	ctl sa drop 100
	ulp a start count=$MOST timeout=10000 "$2"
	equal "$(counter pending)" $MOST
	ulp a stall
	"${@:3}"
	ulp a finish
	outcome="$(field ok) answered, $(field failed) failed"
	ulp a stall count=0
	row "$1" "$(field us)" "$outcome"
	ctl sa clear
	ctl link a 1 up
	ctl link other 1 up
	ip -n a address replace 198.51.100.1/24 dev ib1
	eventually 300 answers a path 192.0.2.2 fresh
}

bench_stalls() {
	local peers="way=gid $PORTS peers=$MOST"

	heading '131,072 requests pending: the longest time with bottom halves off (us; target 1,000)'
	stall 'Their port goes down' "$B fresh=1" ctl link a 1 down
	stall '  with a query each' "$peers" ctl link a 1 down
	stall "Another HCA's port goes down" "$B fresh=1" ctl link other 1 down
	stall 'An address goes' "$B fresh=1" ip -n a address flush dev ib1
	stall 'Their ARP target is silent' $NOBODY_HAS :
	stall 'One answer serves all' "$B fresh=1" ctl sa drop 0
	stall 'The cache is flushed, with a query each' "$peers" flush a
}

# stall_during TITLE COMMAND...
stall_during() {
	ulp a stall
	"${@:2}"
	ulp a stall count=0
	row "$1" "$(field us)"
}

report_b() {
	ulp a run way=gid "dgid=$(gid_of b)" report=1
	sleep 1.5
}

bench_many_neighbours() {
	local i prefix=00:00:00:09:fe:80:00:00:00:00:00:00:00:02:c9:04:00:01

	heading '10,000 neighbours: the longest time with bottom halves off (us; target 1,000)'
	for ((i = 0; i < 10000; i++)); do
		printf 'neighbour add 198.18.%d.%d dev ib0 lladdr %s:%x:%x\n' \
			$((i >> 8)) $((i & 255)) $prefix $((i >> 8)) $((i & 255))
	done >/tmp/neighbours
	ip -n a -batch /tmp/neighbours
	stall_during 'A MAC is looked up' refuses unknown-mac a path mac 02:00:00:00:00:01
	stall_during 'A GID is reported' report_b
	ip -n a neighbour flush dev ib0 nud permanent
}

bench_many_namespaces() {
	local monitor

	heading '500 namespaces: the longest time with bottom halves off (us; target 1,000)'
	printf 'netns add idle%d\n' {1..500} | ip -batch -
	nsenter --net=/run/netns/a ibat monitor sa >/tmp/events &
	monitor=$!
	sleep 1
	ctl sa only a 1
	ctl sa drop 100
	stall_during 'All hear that the SA is silent' \
		refuses sa-silent a path gid "$(gid_of b)" dev ib0 fresh timeout 5000
	contains "$(</tmp/events)" sa-silent
	kill $monitor
	ctl sa clear
	printf 'netns delete idle%d\n' {1..500} | ip -batch -
	eventually 300 answers a path 192.0.2.2 fresh
}

guest_instructions() { awk '/^cpu0/ { print $8 }' /proc/schedstat; }

worker_instructions() {
	local task name ns sum=0

	for task in /proc/[0-9]*; do
		if read -r name <"$task/comm" && [[ $name == kworker/* ]] &&
			read -r ns _ <"$task/schedstat"; then
			sum=$((sum + ns))
		fi
	done 2>/dev/null
	echo $sum
}

# changes VERB VERB ADDRESS: sets GUEST and WORKERS, for one of 20 changes.
changes() {
	local verb i guest workers

	sleep 1
	guest=$(guest_instructions) workers=$(worker_instructions)
	for i in {1..10}; do
		for verb in "$1" "$2"; do
			ip -n b address "$verb" "$3/32" dev ib0
			sleep 0.05
		done
	done
	WORKERS=$((($(worker_instructions) - workers) / 20))
	GUEST=$((($(guest_instructions) - guest) / 20))
}

bench_address_changes() {
	local count have=1 few=() kind kinds=('add delete 198.19.0.1' 'delete add 198.18.0.100')
	local titles=('one with no slot' 'a published one')

	heading "An address comes or goes (kernel workers' instructions; target 2 x for ten times as many)"
	for count in 256 2560; do
		addresses b add $((count - have)) $have
		have=$count
		published b
		for kind in 0 1; do
			# shellcheck disable=SC2086
			changes ${kinds[kind]}
			: "${few[kind]:=$WORKERS}"
			row "$count addresses, ${titles[kind]}" "$WORKERS" \
				"$(ratio "$WORKERS" "${few[kind]}"); the whole guest, with ip: $GUEST"
		done
	done
	addresses b delete $((have - 1))
}

# beside TITLE: 10,000 warm routes, alone and then while 10,000 wait for the SA.
beside() {
	local alone

	ulp a run way=cm $B
	ulp a run way=cm $B count=10000
	alone=$(field ms)
	ctl sa only a 1 mask 0x800
	ctl sa drop 100
	ulp a start way=tree-gid $PORTS count=10000 timeout=100
	ulp a run way=cm $B count=10000
	row "$1" "$(field ms)" "$(ratio "$(field ms)" "$alone") the cost alone, $alone"
	ctl sa clear
	ulp a finish
}

bench_crowded_service() {
	heading '10,000 warm routes beside 10,000 that wait (million instructions)'
	flush a
	param local_service 1
	beside 'Through the local service'
	param local_service 0
}

# peak_kb ARGUMENT...: of ibat, read while the last of its output is held back.
peak_kb() {
	local size

	size=$(on a ibat "$@" | wc -c)
	(netns /run/netns/a && echo $BASHPID >/tmp/pid && exec ibat "$@") | {
		head -c $((size - 100000)) >/dev/null
		awk '/^VmHWM/ { print $2 }' "/proc/$(</tmp/pid)/status"
		cat >/dev/null
	}
}

bench_listing() {
	local tclass

	heading "Listing 100,000 entries (ibat's peak memory, KB; target 8,000)"
	param path_cache_max 100000
	flush a
	for tclass in {1..50}; do
		ulp a run way=gid $PORTS peers=2000 count=2000 "tclass=$tclass"
	done
	equal "$(counter path_entries)" 100000
	row 'ibat cache show' "$(peak_kb cache show)"
	row 'ibat -j cache show' "$(peak_kb -j cache show)"
	ulp a stall
	flush a
	ulp a stall count=0
	row 'Flushing them keeps bottom halves off for (us)' "$(field us)"
}

bench_unloading() {
	local fault

	heading 'Unloading with 256 records (ms; target 3,000)'
	unload ib_at_ulp
	addresses b add 255
	for fault in clear 'delay 900' 'rate 10' 'drop 100'; do
		eventually 300 all_published b
		ctl sa only attr 0x31
		ctl sa "$fault"
		timed rmmod ib_at
		row "sa $fault" "$TOOK_MS"
		ctl sa clear
		insmod /modules/ib_at.ko
		sleep 1
	done
}
