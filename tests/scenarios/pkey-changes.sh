# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The SM puts another P_Key first, under interfaces and a bond that are up already.
#
#   a, b, and d with a bond of two ports --- switch --- peer

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

# partitions DEFAULT_MEMBERS
partitions() {
	sm_conf partitions <<-EOF
		Default=0x7fff: $1;
		T=0x000a, ipoib, indx0: ALL=full;
	EOF
}

make_bond() {
	batch d <<-EOF
		link add bond0 type bond mode active-backup miimon 100
		link set ib0 master bond0
		link set ib1 master bond0
		link set bond0 up
		address add 192.0.2.4/24 dev bond0
	EOF
}

setup() {
	partitions ALL=full
	host a
	host b
	host d 2
	ctl add hca peer 1
	make_bond
	batch b <<-EOF
		link set ib0 up
		address add 192.0.2.2/24 dev ib0
		address add 2001:db8::2/64 dev ib0
	EOF
	sm_start
	eventually 30 has_carrier d bond0
	eventually 30 has_carrier b ib0
	up a ib0 192.0.2.1/24 2001:db8::1/64
}

test_bond_works_in_its_active_slaves_partition() {
	contains "$(ip -n d link show bond0)" 'brd 00:ff:ff:ff:ff:12:40:1b:ff:ff'
	answers d path 192.0.2.1
	has dev=bond0 pkey=$((0x800a)) pkey_index=0
	gives pkey=$((0x800a)) d local
	published d
	gives pkey=$((0x800a)) a resolve 192.0.2.4 via ats
	holds "$(field dgid)" 0=192.0.2.4 0x800a
	holds "$(field dgid)" ''
}

test_bond_finds_a_path_where_the_default_partition_has_none() {
	partitions 'ALL=limited, SELF=full'
	sm_signal HUP
	eventually 30 grep -qx 0x7fff /sys/class/infiniband/d/ports/2/pkeys/1
	eventually 30 gives "dlid=$(lid_of a)" d path 192.0.2.1 fresh
}

# The doctor warns of a spare port that has yet to join its group.
bond_and_slaves_have_carrier() {
	local name

	for name in bond0 ib0 ib1; do
		eventually 30 has_carrier d $name
	done
}

test_doctor_checks_the_bond_in_that_partition_and_its_advice_works() {
	bond_and_slaves_have_carrier
	finds warning:stale-multicast:bond0 d 192.0.2.1
	contains "$ANSWER" 'is a full member of 0x800a'
	ip -n d link delete bond0
	make_bond
	bond_and_slaves_have_carrier
	healthy d
}

test_doctor_names_groups_with_the_old_pkey_and_its_advice_works() {
	refuses no-arp-reply a path 2001:db8::2 timeout 3000
	finds fault:stale-multicast:ib0 b
	contains "$ANSWER" 'old P_Key 0xffff, not 0x800a'
	ip -n b link set ib0 down
	up b ib0 2001:db8::2/64
	answers a path 2001:db8::2
	healthy b
}
