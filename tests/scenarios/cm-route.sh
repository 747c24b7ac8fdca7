# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdma_cm users: routes from the local service, the calls that take an ID, and two samples.
#
#   a --- switch --- b (listens), c

# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh
# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh

CONNECTED='192.0.2.1 is verified. connected through a. '

setup() {
	without_audits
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
	param local_service 1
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

test_a_client_that_lacks_ib_at_connects_through_its_cache() {
	omits ib_at modinfo -F depends /modules/stock_client.ko
	flush a
	sa_reset
	CLIENT=stock_client prints "$CONNECTED" cm_connect a 192.0.2.2
	CLIENT=stock_client prints "$CONNECTED" cm_connect a 192.0.2.2
	equal "$(path_queries a)" 1
}

test_the_client_connects_cold_and_warm() {
	# With no watch, whose first check sends a probe if a tick falls before its cancel.
	local CLIENT=stock_client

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
	cm_user a route 192.0.2.2 unrouted=1
	eventually 5 saw
	cm_user a verify
	has status=-22 'why=an option is out of range or contradicts another'
	cm_user a watch
	has status=-22
}

# asks_as_rdma_cm SL QOS_CLASS [OPTION]: the kernel asks the SA by itself, for comparison.
asks_as_rdma_cm() {
	param local_service 0
	cm_user a route 192.0.2.2 "${@:3}"
	eventually 5 saw 'route resolved'
	param local_service 1
	cm_user a show
	has status=0 "dlid=$(lid_of b)" "sl=$1"
	cm_user a query
	has status=0 "dlid=$(lid_of b)" "sl=$1" "qos_class=$2"
}

test_the_port_and_the_tos_choose_the_sl() {
	asks_as_rdma_cm 1 0 port=1001 tos=0
	asks_as_rdma_cm 3 8 tos=8
	asks_as_rdma_cm 3 8 tos=264
}

test_a_negative_tos_is_unset() { asks_as_rdma_cm 0 0; }

# A watch that asked with another ToS would see another SL, and fire.
test_a_watch_asks_with_the_ids_tos() {
	cm_user a route 192.0.2.2 tos=8
	eventually 5 saw 'route resolved'
	cm_user a watch
	has status=0
	ctl event a 1 reregister
	sleep 5
	cm_user a show
	has sl=3 cause=0
}

test_a_route_is_confirmed_and_its_watch_sees_the_peer_die() {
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
	sleep 8
	cm_user a show
	has cause=3
	cm_user a route 192.0.2.3
	eventually 5 saw 'route error'
	cm_user a destroy
	ctl event a 1 reregister
}

test_id_that_is_destroyed_while_the_service_holds_its_query_gets_no_event() {
	local answered

	cm_user a route 192.0.2.2
	eventually 5 saw 'route resolved'
	flush a
	ctl sa only a 1 attr 0x35 mask 0x800
	ctl sa delay 2000
	answered=$(counter service_paths)
	cm_user a route 192.0.2.2
	sleep 1
	positive "$(counter pending)"
	equal "$(counter service_paths)" "$answered"
	cm_user a destroy
	sleep 2
	equal "$(counter service_paths)" $((answered + 1))
	cm_user a show
	has 'events=address resolved;'
	ctl sa clear
	# IPoIB's own queries go through the service too, and the delay may have caught one.
	eventually 5 pending_is 0
}

# With static neighbours, only the path can tell what has happened to b.
knows_b() {
	ip -n a neighbour replace 192.0.2.2 lladdr "$(hwaddr_of b ib0)" dev ib0
	ip -n b neighbour replace 192.0.2.1 lladdr "$(hwaddr_of a ib0)" dev ib0
	prints "$CONNECTED" cm_connect a 192.0.2.2
	sleep 1
	prints "$CONNECTED" cm_connect a 192.0.2.2
}

test_the_client_follows_a_peer_that_has_moved() {
	knows_b
	unheard a move_lid b 78 -Q
	prints "$CONNECTED" cm_connect a 192.0.2.2
}

# ends_within SECONDS COMMAND...: sets OUTCOME to what it prints, and "failed" if it does.
ends_within() {
	local start=$SECONDS

	OUTCOME=$("${@:2}" || echo failed)
	between $((SECONDS - start)) 0 "$1"
}

test_the_client_hears_that_its_peer_has_died() {
	knows_b
	{ sleep 2 && ctl link b 1 down; } &
	ends_within 10 cm_connect a 192.0.2.2 seconds=60
	equal "$OUTCOME" "${CONNECTED}the path is lost. "
	ctl link b 1 up
	eventually 30 has_carrier b ib0
}

test_the_client_gets_no_route_to_a_dead_peer() {
	knows_b
	ctl link b 1 down
	sleep 2
	ends_within 10 cm_connect a 192.0.2.2
	equal "$OUTCOME" 'route error, status -22. failed'
}
