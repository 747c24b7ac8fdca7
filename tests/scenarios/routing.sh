# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which port a look-up leaves by, and what it refuses.
#
# a has two ports on one subnet, of which routes prefer ib0. b is its peer and
# its IP gateway. c is behind that gateway, on the same fabric.

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh

NETS=(192.0.2. 2001:db8::)

setup() {
	host a 2
	host b
	host c
	host v 2
	sm_start
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up a ib1
	up b ib0 192.0.2.2/24 2001:db8::2/64
	up c ib0 198.51.100.213/28 2001:db8:9::3/64
	batch a <<-EOF
		address add 192.0.2.11/24 dev ib1 metric 500
		address add 2001:db8::11/64 dev ib1 metric 500
		route add 198.51.100.208/28 via 192.0.2.2
		route add 2001:db8:9::/64 via 2001:db8::2
	EOF
	published a b c
}

test_gid_and_qpn_are_those_of_the_peers_hardware_address() {
	local net hwaddr

	hwaddr=$(hwaddr_of b ib0)
	hwaddr=${hwaddr//:/}
	for net in "${NETS[@]}"; do
		answers a resolve "${net}2"
		joins a/1 b
		has "qpn=$((0x${hwaddr:2:6}))" via=arp dev=ib0 ibdev=a port=1 pkey=65535
	done
}

test_chosen_source_is_on_the_peers_subnet() {
	ip -n a address add 198.51.100.161/28 dev ib0
	ip -n a address add 2001:db8:1::1/64 dev ib0
	up b ib0 198.51.100.162/28 2001:db8:1::2/64
	answers a resolve 198.51.100.162
	has src=198.51.100.161
	answers a resolve 2001:db8:1::2
	has src=2001:db8:1::1
	answers a resolve 192.0.2.2
	has src=192.0.2.1
}

test_explicit_source_leaves_by_the_port_that_owns_it() {
	local net

	for net in "${NETS[@]}"; do
		answers a path "${net}2" from "${net}11"
		joins a/2 b
		has "src=${net}11" dev=ib1 "slid=$(lid_of a 2)" "dlid=$(lid_of b)"
		answers a resolve "${net}2" from "${net}1"
		joins a/1 b
	done
}

test_bound_interface_chooses_port_and_source() {
	local net

	for net in "${NETS[@]}"; do
		answers a resolve "${net}2" dev ib1
		joins a/2 b
		has "src=${net}11"
		answers a resolve "${net}2" dev ib1 from "${net}1"
		has dev=ib1 "src=${net}1"
	done
}

test_tos_selects_a_route() {
	local net

	ip -n a route add 192.0.2.0/24 dev ib1 table 100
	ip -n a route add 2001:db8::/64 dev ib1 table 100
	ip -n a -4 rule add tos 0x10 table 100
	ip -n a -6 rule add tos 0x10 table 100
	for net in "${NETS[@]}"; do
		answers a resolve "${net}2" tos 0x10
		joins a/2 b
		# The two ECN bits take no part in routing.
		answers a resolve "${net}2" tos 0x13
		has dev=ib1
		answers a resolve "${net}2" tos 0x08
		has dev=ib0
	done
}

test_policy_rules_are_followed() {
	batch a <<-EOF
		address add 198.51.100.131/32 dev lo
		address add 2001:db8:7::1/128 dev lo
		route add 192.0.2.0/24 dev ib1 table 101
		route add 2001:db8::/64 dev ib1 table 101
		rule add from 198.51.100.131 table 101
		rule add to 192.0.2.66 prohibit
	EOF
	ip -n a -6 rule add from 2001:db8:7::1 table 101
	ip -n a -6 rule add to 2001:db8::66 prohibit
	answers a resolve 192.0.2.2 from 198.51.100.131
	joins a/2 b
	answers a resolve 2001:db8::2 from 2001:db8:7::1
	joins a/2 b
	refuses no-route a resolve 192.0.2.66
	refuses no-route a resolve 2001:db8::66
}

test_multipath_routes_spread_peers_as_the_ip_stack_does() {
	local net i ours theirs

	for i in {1..20}; do
		echo "address add 203.0.113.$i/32 dev ib0"
		echo "address add 2001:db8:6::$i/128 dev ib0"
	done | batch c
	ip -n a route add 203.0.113.0/24 nexthop via 192.0.2.2 dev ib0 nexthop via 192.0.2.2 dev ib1
	ip -n a route add 2001:db8:6::/64 nexthop via 2001:db8::2 dev ib0 nexthop via 2001:db8::2 dev ib1
	published c
	for net in 203.0.113. 2001:db8:6::; do
		answers a resolve "$net"{1..20}
		ours=$(grep -o '"dev":"ib.' <<<"$ANSWER" | cut -d'"' -f4)
		theirs=$(printf 'route get %s\n' "$net"{1..20} | batch a | grep -o 'ib[01]')
		equal "$ours" "$theirs"
		contains "$ours" ib0
		contains "$ours" ib1
	done
}

test_each_vrf_has_its_own_answer() {
	local net

	batch v <<-EOF
		link add red up type vrf table 10
		link add blue up type vrf table 11
		link set ib0 master red
		link set ib1 master blue
	EOF
	up v ib0 192.0.2.5/24 2001:db8::5/64
	up v ib1 192.0.2.5/24 2001:db8::5/64
	for net in "${NETS[@]}"; do
		answers v resolve "${net}2" dev red
		joins v/1 b
		has dev=ib0 "src=${net}5"
		answers v resolve "${net}2" dev blue from "${net}5"
		joins v/2 b
		answers v resolve "${net}2" dev ib1
		joins v/2 b
		refuses no-route v resolve "${net}2"
	done
}

test_own_address_in_a_vrf_has_its_own_gid() {
	local net

	for net in "${NETS[@]}"; do
		answers v resolve "${net}5" dev red
		joins v/1 v/1
		has via=local
		answers v resolve "${net}5" dev ib1
		joins v/2 v/2
		answers v resolve "${net}5" dev blue from "${net}5"
		joins v/2 v/2
	done
}

test_own_address_has_its_own_gid() {
	local net

	for net in "${NETS[@]}"; do
		answers a path "${net}11"
		joins a/2 a/2
		has via=local dev=ib1 "src=${net}11" "dlid=$(lid_of a 2)"
	done
}

test_one_local_port_reaches_the_other() {
	local net

	for net in "${NETS[@]}"; do
		answers a path "${net}11" from "${net}1"
		joins a/1 a/2
		has via=local "slid=$(lid_of a 1)" "dlid=$(lid_of a 2)"
		answers a resolve "${net}11" dev ib0
		joins a/1 a/2
	done
}

test_own_address_on_a_dead_port_is_refused() {
	ctl link a 2 down
	eventually 10 refuses port-down a resolve 192.0.2.11 dev ib0
	contains "$(</tmp/stderr)" ib1
	ctl link a 2 up
	eventually 30 has_carrier a ib1
}

test_local_addresses_can_be_listed_by_port() {
	ulp a run dst=192.0.2.2
	ulp a local port=2
	has first=192.0.2.11 total=3
}

test_address_that_moves_between_local_ports_has_the_new_gid() {
	local address

	for address in 198.51.100.81 2001:db8:2::1; do
		ip -n a address add $address dev ib0
		answers a resolve $address
		joins a/1 a/1
		ip -n a address del $address dev ib0 2>/dev/null
		ip -n a address add $address dev ib1
		answers a resolve $address
		joins a/2 a/2
	done
}

test_ipv4_mapped_addresses_are_ipv4() {
	answers a resolve ::ffff:192.0.2.2 from ::ffff:192.0.2.11
	joins a/2 b
	has dst=192.0.2.2 src=192.0.2.11
	answers a resolve 192.0.2.2 from ::ffff:192.0.2.1
	joins a/1 b
}

test_broadcast_and_multicast_are_refused() {
	local address

	for address in 192.0.2.255 255.255.255.255 224.0.0.1 0.0.0.0 ::ffff:224.0.0.1 ff02::1 ::; do
		refuses not-unicast a resolve $address
		refuses not-unicast a resolve $address dev ib1
	done
	refuses not-unicast a path gid ff12:401b:ffff::ffff:ffff
}

test_peer_behind_a_gateway_is_found_by_ats() {
	local net

	for net in 198.51.100.21 2001:db8:9::; do
		answers a path "${net}3"
		joins a/1 c
		has via=ats qpn= "dlid=$(lid_of c)"
	done
}

test_gateways_gid_is_never_given_for_a_peer() {
	local net

	for net in 198.51.100.21 2001:db8:9::; do
		refuses gateway a resolve "${net}3" via arp
		refuses no-record a resolve "${net}4"
		has stage=ats dgid=
		at_once
	done
	if ip -n a route add 198.51.100.176/28 via inet6 2001:db8::2 dev ib0 2>/tmp/stderr; then
		refuses gateway a resolve 198.51.100.181 via arp
	else
		# Enterprise Linux 8 has no IPv4 routes by an IPv6 gateway.
		contains "$(</tmp/stderr)" 'IPv4 does not support RTA_VIA'
	fi
}

test_other_link_layers_are_refused() {
	local address

	batch a <<-EOF
		link add eth0 up type dummy
		address add 198.51.100.241/28 dev eth0
		address add 2001:db8:e::1/64 dev eth0
	EOF
	for address in 198.51.100.242 198.51.100.241 2001:db8:e::2 2001:db8:e::1; do
		refuses not-infiniband a resolve $address
		has error=EMEDIUMTYPE
	done
}

test_unusable_routes_are_refused() {
	local net

	refuses no-route a resolve 198.51.100.1
	refuses no-route a resolve 2001:db8:99::1
	for net in "${NETS[@]}"; do
		refuses source-not-local a resolve "${net}2" from "${net}77"
	done
	ip -n a link add link ib0 name idle type ipoib pkey 0xffff
	refuses interface-down a resolve 192.0.2.2 dev idle
	has 'message=the interface is down on idle'
}

test_contradictory_arguments_are_refused() {
	refuses bad-family a resolve 192.0.2.2 from 2001:db8::1
	refuses bad-family a resolve 2001:db8::2 from 192.0.2.1
	refuses bad-argument a resolve fe80::2%ib0 dev ib1
	ulp a run dst=192.0.2.2 timeout=600001
	has error=-EINVAL 'message=the timeout is over 600000 ms'
	answers a resolve 192.0.2.2 timeout 600000
	refuses no-interface a resolve fe80::2%999
}

test_each_stage_has_a_tracepoint() {
	local tracing=/sys/kernel/tracing trace gid

	gid=$(gid_of b)
	ip -n a neigh flush dev ib0
	answers a cache flush
	echo 1 >$tracing/events/ib_at/enable
	answers a path 192.0.2.2
	answers a resolve 198.51.100.213
	refuses no-route a resolve 2001:db8:99::1
	echo 0 >$tracing/events/ib_at/enable
	trace=$(<$tracing/trace)
	echo >$tracing/trace
	contains "$trace" 'ib_at_route: dst=::ffff:192.0.2.2 dev=ib0 gateway=0'
	contains "$trace" 'ib_at_route: dst=::ffff:198.51.100.213 dev=ib0 gateway=1'
	contains "$trace" 'ib_at_solicit: dst=::ffff:192.0.2.2 dev=ib0'
	contains "$trace" "ib_at_neighbour: dst=::ffff:192.0.2.2 dgid=$gid"
	contains "$trace" "ib_at_path: peer=$gid count=1 from=sa"
	contains "$trace" 'ib_at_ats: peer=::ffff:198.51.100.213 count=1 from=sa'
	contains "$trace" 'ib_at_sa_send: port=a/1'
	contains "$trace" 'ib_at_sa_reply: port=a/1'
	contains "$trace" 'ib_at_fail: peer=2001:db8:99::1 stage=route reason=no-route'
}
