# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Partitions as guides have them, and what goes wrong there. Nobody publishes.
#
#   a and b, and later c in their place --- switch

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

setup() {
	param ats_publish 0
	sm_conf partitions <<<'Default=0x7fff, ipoib: ALL;'
	host a
	host b
	sm_start
	batch a <<<$'link set ib0 up\naddress add 192.0.2.1/24 dev ib0'
	batch b <<<$'link set ib0 up\naddress add 192.0.2.2/24 dev ib0'
}

# partitions LINE...
partitions() {
	printf '%s\n' "$@" | sm_conf partitions
	sm_stop
	sm_start
}

test_sm_that_is_a_limited_member_too() {
	finds fault:sm-limited:a/1 a 192.0.2.2
	contains "$ANSWER" "this port and the SM's are both limited members"
}

test_limited_membership_is_the_likely_cause_of_silence() {
	partitions 'Default=0x7fff, ipoib: ALL, SELF=full;'
	eventually 60 has_carrier a ib0
	eventually 60 has_carrier b ib0
	refuses limited-member a path 192.0.2.2 timeout 3000
	finds fault:limited-member:192.0.2.2 a 192.0.2.2
}

test_silent_sa_is_not_taken_for_a_limited_one_where_ipoib_has_reached_it() {
	ctl sa drop 100
	finds fault:sa-silent:a/1 a
}

test_pod_with_the_default_pkey_is_told_the_one_that_its_port_works_in() {
	# IPoIB would still be moving these to the new P_Key when the fabric goes, and warn.
	ctl del a
	ctl del b
	partitions 'Default=0x7fff: ALL=full;' 'T=0x000a, ipoib, indx0: ALL=full;'
	host c
	sm_signal HUP
	eventually 30 port_active c
	up c ib0 192.0.2.3/24
	namespace pod
	ip -n c link add link ib0 name net1 netns pod type ipoib pkey 0x7fff
	batch pod <<<$'link set net1 up\naddress add 192.0.2.9/24 dev net1'
	finds fault:wrong-pkey:net1 pod
	contains "$ANSWER" 'its P_Key 0xffff is not the one that c/1 works in, 0x800a'
}
