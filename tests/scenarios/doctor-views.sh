# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The doctor compares what a host believes with its routes, and with what the SM and the SA say.
#
#   a --- switch --- b, c

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

setup() {
	host a
	host b
	host c
	sm_start
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24
	published a b
}

# routed FINDING TEXT: with the "ip" commands of standard input on a, beside an Ethernet interface.
routed() {
	ip -n a link add eth0 up type dummy
	batch a
	finds "$1" a
	contains "$ANSWER" "$2"
}

unroute() {
	ip -n a link del eth0
	ip -n a route flush table 7 2>/dev/null || true
	while ip -n a rule del pref 100 2>/dev/null; do :; done
}

test_route_that_takes_part_of_the_subnet_is_named() {
	routed warning:misrouted:ib0 'the route 192.0.2.0/28 sends 192.0.2.14, which is in its subnet, by eth0' \
		<<<'address add 192.0.2.13/28 dev eth0'
	finds 'warning:misrouted:ib0 fault:not-infiniband:192.0.2.2' a 192.0.2.2
	unroute
	routed warning:misrouted:ib0 'the route 2001:db8::100/120 sends' \
		<<<'route add 2001:db8::100/120 dev eth0'
	unroute
	routed '' ib0 <<<$'address add 192.0.2.200/16 dev eth0\nroute add default dev eth0'
	unroute
}

test_rule_that_takes_the_subnet_is_named() {
	local selector

	for selector in 'to 192.0.2.64/26' 'from 192.0.2.1'; do
		routed warning:misrouted:ib0 'the default route of table 7 sends' \
			<<<$'route add default dev eth0 table 7\n'"rule add pref 100 $selector table 7"
		unroute
	done
	routed warning:misrouted:ib0 '192.0.2.9, which is in its subnet, has no route' \
		<<<'rule add pref 100 to 192.0.2.9 prohibit'
	unroute
	routed '' ib0 <<<$'route add default dev eth0 table 7\nrule add pref 100 to 10.0.0.0/8 table 7'
	unroute
}

test_neighbour_that_is_routed_by_another_interface() {
	batch b <<-EOF
		address flush dev ib0
		address add 192.0.2.130/25 dev ib0
		link add eth0 up type dummy
		route add default dev eth0
	EOF
	healthy b
	answers a resolve 192.0.2.130
	finds warning:misrouted:ib0 b
	contains "$ANSWER" 'the default route sends 192.0.2.1, which is its neighbour,'
	batch b <<-EOF
		link del eth0
		address flush dev ib0
		address add 192.0.2.2/24 dev ib0
	EOF
	answers a resolve 192.0.2.2 fresh
	healthy b
}

test_arp_ignore_that_hides_a_second_subnets_address() {
	ip -n b address add 198.51.100.21/24 dev ib0
	sysctl_on b ipv4/conf/ib0/arp_ignore 2
	finds warning:arp-unanswered:ib0 b 192.0.2.1
	contains "$ANSWER" 'arp_ignore=2 it does not answer 192.0.2.1, when that asks for 198.51.100.21'
	sysctl_on b ipv4/conf/ib0/arp_ignore 1
	healthy b 192.0.2.1
	ip -n b address del 198.51.100.21/24 dev ib0
}

test_slow_sa_is_a_warning_with_its_round_trip() {
	healthy a
	has sent=8 lost=0
	ctl sa only a 1
	ctl sa delay 20
	healthy a
	ctl sa delay 1400
	finds warning:sa-slow:a/1 a
	has lost=0
	between "$(field round_trip_us)" 1400000 1500000
}

test_lossy_sa_is_a_warning_with_its_loss() {
	ctl seed 1
	ctl sa only a 1 attr 0x35
	ctl sa drop 50
	finds warning:sa-lossy:a/1 a timeout 20000
	between $((100 * $(field lost) / $(field sent))) 25 75
	between "$(field round_trip_us)" 1 5000
}

restart_sm() {
	sm_stop
	sm_start
	sleep 5
}

test_port_that_the_sm_has_dropped_from_the_broadcast_group() {
	param ats_lease_s 10
	unheard b restart_sm
	up c ib0 192.0.2.3/24
	sleep 10
	ip -n a neigh flush dev ib0
	finds fault:not-joined:ib0 b
	finds 'fault:no-arp-reply:192.0.2.2 fault:not-joined:192.0.2.2' a 192.0.2.2
	healthy a 192.0.2.3
	ip -n b link set ib0 down
	up b ib0
	healthy b
	healthy a 192.0.2.2
	param ats_lease_s 900
}

test_port_that_has_missed_a_new_subnet_prefix() {
	local prefix

	for prefix in 6 7; do
		sm_conf opensm <<<"subnet_prefix 0xfe8000000000000$prefix"
		unheard b restart_sm
		finds fault:old-prefix:ib0 b
		healthy a
		replace_hca b "$(guid_of b)" 192.0.2.2/24
		healthy b
	done
}

# replug FAULT: b's link trains anew, at one lane or at four.
replug() {
	ctl link b 1 down
	ctl narrow b 1 "$1"
	sleep 5
	ctl link b 1 up
	sleep 15
}

test_port_that_is_too_slow_for_the_group() {
	sm_conf partitions <<<'Default=0x7fff, ipoib, rate=7: ALL=full;'
	restart_sm
	replug 1
	finds 'fault:no-carrier:ib0 fault:join-refused:ib0' b
	contains "$ANSWER" 'the group needs 40 Gb/s; the port has 10 Gb/sec (1X QDR)'
	replug 0
	healthy b
}

test_group_that_exists_but_admits_nobody() {
	sm_conf opensm <<<'allow_both_pkeys TRUE'
	sm_conf partitions <<<'Default=0xffff,ipoib: ALL=full, SELF=full;'
	restart_sm
	replug 0
	finds 'fault:no-carrier:ib0 fault:join-refused:ib0' b
	contains "$ANSWER" 'see its P_Key and allow_both_pkeys'
	sm_conf opensm </dev/null
	restart_sm
	eventually 60 has_carrier b ib0
	healthy b
}
