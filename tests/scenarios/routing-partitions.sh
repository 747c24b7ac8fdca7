# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# P_Key child interfaces.
#
#   0x0001  all are full members
#   0x0123  a is a full member; b and c are limited ones
#   0x0456  all are full members, but it has no IPoIB broadcast group

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh

A=0x0002c90300000a00
B=0x0002c90300000b00
C=0x0002c90300000c00

# partitions MEMBERS_OF_0x0001 [LINE]
partitions() {
	sm_conf partitions <<-EOF
		Default=0x7fff, ipoib: ALL=full;
		Compute=0x0001, ipoib: $1;
		Storage=0x0123, ipoib: $A=full, $B=limited, $C=limited;
		Bare=0x0456: ALL=full;
		${2-}
	EOF
}

setup() {
	partitions ALL=full
	host a 1 $A
	host b 1 $B
	host c 1 $C
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24 fe80::2/64
	up c ib0
	child a ib0 8001 198.51.100.161/28 2001:db8:1::1/64
	child b ib0 8001 198.51.100.162/28 2001:db8:1::2/64 fe80::2/64
	child a ib0 8123 198.51.100.81/28 2001:db8:2::1/64
	child b ib0 8123 198.51.100.82/28 2001:db8:2::2/64
	child c ib0 8123 198.51.100.83/28 2001:db8:2::3/64
	published a b c
}

# holds HCA PKEY: ANSWER has that P_Key, and its place in the port's table.
holds() {
	has "pkey=$(($2))"
	equal "$(port_attr "$1" 1 "pkeys/$(field pkey_index)")" "$2"
}

has_pkey() { grep -qx "$1" /sys/class/infiniband/a/ports/1/pkeys/*; }

test_child_interface_gives_its_pkey() {
	local net

	for net in 198.51.100.16 2001:db8:1::; do
		answers a path "${net}2"
		joins a b
		holds a 0x8001
		has dev=ib0.8001 "dlid=$(lid_of b)"
	done
}

test_one_link_local_peer_on_two_partitions_has_two_answers() {
	answers a resolve fe80::2%ib0
	joins a b
	holds a 0xffff
	contains "$(field src)" fe80::
	answers a resolve fe80::2%ib0.8001
	joins a b
	holds a 0x8001
	answers a resolve fe80::2 dev ib0.8001
	holds a 0x8001
}

test_own_link_local_address_is_local_only_on_its_link() {
	answers b resolve fe80::2%ib0.8001
	joins b b
	has via=local dev=ib0.8001
	refuses limited-member b resolve fe80::2%ib0.8123 timeout 500
	has stage=neighbour
}

test_link_local_address_needs_a_scope() {
	refuses no-scope a resolve fe80::2
	has error=EINVAL
	refuses no-scope b resolve 2001:db8:1::1 from fe80::2
	answers b resolve 2001:db8:1::1 from fe80::2%ib0.8001
	has src=fe80::2 dev=ib0.8001
}

test_limited_and_full_members_reach_each_other() {
	local net

	for net in 198.51.100.8 2001:db8:2::; do
		answers b path "${net}1"
		joins b a
		holds b 0x0123
		answers a path "${net}2"
		joins a b
		holds a 0x8123
	done
}

test_two_limited_members_fail_promptly() {
	local net

	for net in 198.51.100.8 2001:db8:2::; do
		refuses limited-member b path "${net}3"
		at_once
	done
}

test_limited_member_still_waits_for_a_late_full_member() {
	ask_later b resolve 198.51.100.89
	sleep 4
	ip -n a address add 198.51.100.89/28 dev ib0.8123
	collect
	joins b a
}

test_partition_without_a_broadcast_group_has_no_carrier() {
	batch a <<-EOF
		link add link ib0 name ib0.8456 up type ipoib pkey 0x8456
		address add 198.51.100.101/28 dev ib0.8456
	EOF
	refuses no-carrier a resolve 198.51.100.102 timeout 1000
	ip -n a link del ib0.8456
}

test_pkey_that_returns_at_another_index_is_followed() {
	local before

	answers a path 198.51.100.162
	before=$(field pkey_index)
	partitions $B=full
	sm_signal HUP
	eventually 20 gives reason=no-pkey a path 198.51.100.162
	# OpenSM would give the old place back, so another one has the port first.
	sm_stop
	partitions $B=full 'Other=0x0002: ALL=full;'
	sm_start
	eventually 20 has_pkey 0x8002
	partitions ALL=full 'Other=0x0002: ALL=full;'
	sm_signal HUP
	eventually 30 gives "dlid=$(lid_of b)" a path 198.51.100.162
	answers a path 198.51.100.162
	holds a 0x8001
	differs "$(field pkey_index)" "$before"
}
