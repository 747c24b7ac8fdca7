# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# local_service=observe, "ibat service", and a service that cannot start.
#
#   a, in the initial namespace --- switch --- b, c, and 100 bare ports

# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

B=(way=cm dst=192.0.2.2)

setup() {
	qos_policy
	ctl add hca a 1
	ip netns attach a 1
	ip link set "$(interface_of a)" name ib0
	host b
	host c
	ctl add ports 100
	sm_start sm -Q
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24 198.51.100.2/24
	up c ib0 192.0.2.3/24
	published a b c
	ulp a run "${B[@]}" peers=2 count=2
}

# service MODE: with an empty cache and zeroed counts.
service() {
	param local_service "$1"
	flush a
	sleep 1
	sa_reset
}

test_service_that_is_off_says_how_to_find_out() {
	ulp a run "${B[@]}" count=200
	answers a service
	has asked=off running=off queries=0
	contains "$(ibat service)" 'set local_service=observe'
}

test_observing_counts_what_would_be_saved() {
	service Observe
	equal "$(<"$PARAMETERS/local_service")" observe
	ulp a run "${B[@]}" count=200 serial=1
	has ok=200
	sleep 1
	between "$(path_queries a)" 201 204
	answers a service
	has running=observe queries=200 answered=0 would_answer=200 audits=3 audits_differed=0
	# Each port has asked for the QoS claim and the size, at the start or after the flush.
	between "$(field saved)" 180 196
	equal "$(counter service_paths)" 0
	contains "$(ibat service)" 'observing; it would have saved the SA 1'
	contains "$(ibat stats prometheus)" $'\nib_at_service_observing 1\n'
	healthy a
}

test_last_minutes_forget_what_the_total_keeps() {
	sleep 800
	ulp a run "${B[@]}" count=7
	answers a service
	has period=recent queries=7
	between "$(field span_ms)" 600000 750000
	ANSWER=${ANSWER#*\},}
	has period=total queries=207
}

test_observing_sends_no_probe() {
	ulp a run "${B[@]}"
	sleep 1
	sa_reset
	rises service_would_answer 1 ulp a run "${B[@]}"
	sleep 1
	equal "$(probes a)" 0
}

# outcome OPTION...: of one route, without its time.
outcome() {
	ulp a run "$@"
	echo "${ANSWER/\"ms\":+([0-9])/}"
}

# as_stock PREPARE OPTION...: a cache that knows b changes nothing.
as_stock() {
	local mode outcomes=()

	for mode in 0 observe; do
		service $mode
		ulp a run "${B[@]}"
		sleep 1
		$1
		outcomes+=("$(outcome "${@:2}")")
		ctl sa clear
	done
	equal "${outcomes[1]}" "${outcomes[0]}"
}

silence_the_sa() {
	ctl sa only a 1
	ctl sa drop 100
}

test_every_outcome_is_stocks() {
	shopt -s extglob
	as_stock : "${B[@]}" service=1001
	as_stock : "${B[@]}" tos=8
	as_stock : way=tree-gid dgid=fe80::99
	as_stock : way=tree-gid "dgid=$(gid_of b)" one_way=1
	as_stock silence_the_sa "${B[@]}" timeout=500
	ip route add 198.51.100.0/24 via 192.0.2.254
	service observe
	ulp a run way=cm dst=198.51.100.2 timeout=500
	has failed=1
}

test_observing_holds_no_query_and_touches_no_neighbour() {
	service observe
	ip neigh replace 192.0.2.3 dev ib0 lladdr "$(hwaddr_of c ib0)" nud stale
	ulp a run way=cm dst=192.0.2.3
	ctl link c 1 down
	sleep 2
	rises neighbour_repairs 0 fails_at_once
	contains "$(ip neigh show 192.0.2.3)" STALE
	ctl link c 1 up
	eventually 30 has_carrier c ib0
}

fails_at_once() {
	ulp a run way=cm dst=192.0.2.3
	has failed=1
	sleep 2
}

test_observing_keeps_to_the_window_behind_a_slow_sa() {
	local before

	service observe
	ctl sa only a 1
	ctl sa delay 900
	before=$(counter service_sa_sends)
	ulp a run way=tree-gid dgid=fe80::2:c904:0:1 peers=100 count=100 "service=$TCP" services=100
	has ok=100
	sleep 20
	# Eight at a time for 5 s, and a few to learn whether the SA is there.
	between $(($(counter service_sa_sends) - before)) 8 60
}

test_service_starts_once_the_other_listener_has_gone() {
	local listener=/tmp/listener

	unload ib_at_ulp ib_at
	mkfifo $listener
	raw_netlink listen <$listener &
	exec 8>$listener
	eventually 5 has_listener
	insmod /modules/ib_at.ko local_service=1 8>&-
	contains "$(dmesg | tail -n 3)" 'another listener, such as ibacm'
	equal "$(<"$PARAMETERS/local_service")" 1
	answers a service
	has asked=on running=off error=EADDRINUSE other_listeners=1
	finds fault:service-not-running:host a
	contains "$(ibat stats prometheus)" $'\nib_at_service_waiting 1\n'

	exec 8>&-
	eventually 5 gives running=on a service
	contains "$(dmesg | tail -n 1)" 'local_service: started'
	rises service_paths 1 ulp a run "${B[@]}"
	healthy a
}

has_listener() { awk '$2 == 20 && $4 == 4 { found = 1 } END { exit !found }' /proc/net/netlink; }

test_second_listener_is_a_metric_and_a_fault() {
	service 1
	contains "$(ibat stats prometheus)" $'\nib_at_service_other_listeners 0\n'
	ulp a listen count=1
	contains "$(ibat stats prometheus)" $'\nib_at_service_other_listeners 1\n'
	finds fault:ibacm-conflict:host a
	ulp a listen count=0
}

# As SELinux has it for the program that loads modules at boot.
test_loader_needs_no_cap_net_admin() {
	unload ib_at_ulp ib_at
	setpriv --bounding-set -net_admin insmod /modules/ib_at.ko local_service=1
	rises service_paths 1 ulp a run "${B[@]}"
	unload ib_at_ulp
	setpriv --bounding-set -net_admin rmmod ib_at
	fails has_listener
}
