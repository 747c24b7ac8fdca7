# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The calls for rdma_cm users: the drop-in for rdma_resolve_route(), and verifying a caller.
#
#   a --- switch --- b (listens), c

# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh
# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh

ROUTE_RESOLVED=2 ROUTE_ERROR=3 DEVICE_REMOVAL=11 ADDR_CHANGE=14
CONNECTED='192.0.2.1 is verified. connected through a. '

setup() {
	param ats_publish 0
	qos_policy
	host a
	host b
	host c
	sm_start sm -Q
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 2001:db8::2/64
	up c ib0 192.0.2.3/24
	answers a resolve 192.0.2.2
	cm_listen b
}

# saw EVENT...: all that the handler has had after ADDR_RESOLVED.
saw() {
	local events

	cm_user a show
	printf -v events '%s;' 'address resolved' "$@"
	find_field events
	equal "${FIELD// ;/;}" "$events"
}

# ids_left COUNT: rdma_cm's own count, without the listener's.
ids_left() { equal "$(rdma resource show cm_id | awk '!/LISTEN/ { n++ } END { print n + 0 }')" "$1"; }

# pending [OPTION...]: the ID waits for an SA that takes 3 s.
pending() {
	eventually 10 on a ping -c1 -W1 192.0.2.2
	flush a
	ctl sa only a 1 attr 0x35 mask 0x800
	ctl sa delay 3000
	cm_user a route 192.0.2.2 "$@"
	eventually 2 pending_is 1
	ids_left 1
}

test_the_client_connects_without_ib_at() {
	lacks "$(modinfo -F depends /modules/stock_client.ko)" ib_at
	CLIENT=stock_client rises requests 1 prints "$CONNECTED" cm_connect a 192.0.2.2
}

test_the_client_connects_cold_and_warm() {
	flush a
	sa_reset
	prints "$CONNECTED" cm_connect a 192.0.2.2
	equal "$(path_queries a)" 1
	sleep 1
	prints "$CONNECTED" cm_connect a 192.0.2.2
	equal "$(probes a)" 1
	param path_confirm_ms 600000
	prints "$CONNECTED" cm_connect a 192.0.2.2
	param path_confirm_ms 100
	equal "$(probes a) $(path_queries a)" '1 1'
	eventually 10 ids_left 0
}

test_the_client_connects_over_ipv6() {
	prints '2001:db8::1 is verified. connected through a. ' cm_connect a 2001:db8::2
}

# a takes c's address too, but leaves it to c to answer ARP.
test_the_listener_rejects_a_false_claim() {
	local outcome

	sysctl_on a ipv4/conf/all/arp_ignore 8
	ip -n a address add 192.0.2.3/24 dev ib0
	outcome=$(cm_connect a 192.0.2.2 source=192.0.2.3 || echo failed)
	ip -n a address delete 192.0.2.3/24 dev ib0
	sysctl_on a ipv4/conf/all/arp_ignore 0
	equal "$outcome" "192.0.2.3 is refused: the address belongs to another GID on ib0. $(
		)rejected, status 28. failed"
	prints '192.0.2.3 is verified. connected through c. ' cm_connect c 192.0.2.2
	eventually 10 ids_left 0
}

test_an_id_with_no_path_cannot_be_verified_or_watched() {
	cm_user a route 192.0.2.2 outside=1
	eventually 5 saw
	cm_user a verify
	has status=-22 'why=an option is out of range or contradicts another'
	cm_user a watch
	has status=-22
}

test_the_port_and_the_tos_choose_the_sl() {
	local case

	for case in port=1001/1 tos=8/3; do
		cm_user a route 192.0.2.2 "${case%/*}"
		eventually 5 saw 'route resolved'
		cm_user a show
		has status=0 "dlid=$(lid_of b)" "sl=${case#*/}"
	done
}

test_the_call_works_outside_the_handler_and_only_once() {
	cm_user a route 192.0.2.2 outside=1
	eventually 5 saw
	cm_user a again
	has status=0
	eventually 5 saw 'route resolved'
	cm_user a again
	has status=-22
	pending
	cm_user a again
	has status=-22
	eventually 10 saw 'route resolved'
}

test_a_time_out_is_a_route_error_and_the_handler_may_try_again() {
	pending timeout=2000 retries=1
	eventually 10 saw 'route error' 'route resolved'
	pending timeout=1000
	eventually 10 saw 'route error'
	cm_user a show
	has status=-110
}

test_destroying_a_pending_id_ends_its_request() {
	pending
	rises cancelled 1 cm_user a destroy
	ids_left 0
	sleep 4
	saw
}

test_non_zero_for_the_routes_event_destroys_the_id() {
	cm_user a route 192.0.2.2 fail_on=$ROUTE_RESOLVED
	eventually 5 saw 'route resolved'
	eventually 5 ids_left 0
	# Even with another route just asked for.
	pending timeout=1000 retries=1 fail_on=$ROUTE_ERROR
	eventually 5 ids_left 0
	pending_is 0
	sleep 3
	saw 'route error'
}

test_other_events_reach_the_handler_meanwhile() {
	pending
	cm_user a raise $ADDR_CHANGE
	eventually 10 saw 'address change' 'route resolved'
}

# With the longer hold, the path comes and our worker waits for the handler's lock.
test_non_zero_for_another_event_destroys_a_pending_id() {
	local hold

	for hold in 0 4000; do
		pending fail_on=$ADDR_CHANGE hold=$hold
		cm_user a raise $ADDR_CHANGE
		eventually 1 ids_left 0
		pending_is 0
		sleep 4
		saw 'address change'
	done
}

test_a_route_is_confirmed() {
	answers a resolve 192.0.2.3
	cm_user a route 192.0.2.3
	eventually 5 saw 'route resolved'
	unheard a move_lid c 77 -Q
	cm_user a route 192.0.2.3
	eventually 5 saw 'route resolved'
	cm_user a watch
	has status=0
	sleep 2
	cm_user a show
	has dlid=77 cause=0

	ctl link c 1 down
	sleep 3
	cm_user a show
	has cause=3
	cm_user a route 192.0.2.3
	eventually 5 saw 'route error'
	cm_user a show
	has status=-113
	ctl event a 1 reregister
}

bring_a_back() {
	ctl sa clear
	ctl add hca a 1
	give a 1 a ib0
	up a ib0 192.0.2.1/24
}

# Either module can be the first to hear of it; the one that was loaded last is.
removal_ends_a_pending_route() {
	pending
	ctl del a &
	eventually 10 saw 'device removal'
	sleep 4
	saw 'device removal'
	cm_user a again
	has status=-22
	cm_user a destroy
	wait $!
	bring_a_back

	pending fail_on=$DEVICE_REMOVAL hold="$1"
	ctl del a
	saw 'device removal'
	pending_is 0
	bring_a_back
}

test_device_removal_that_reaches_ib_at_first() { removal_ends_a_pending_route 0; }

test_device_removal_that_reaches_rdma_cm_first() {
	unload ib_at_cm_user ib_at_sample_cm_listener rpcrdma nvme_rdma nvmet_rdma rdma_cm
	modprobe rdma_cm
	removal_ends_a_pending_route 4000
}
