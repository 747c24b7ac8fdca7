# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A host with a port in each of two subnets, which have equal prefixes and LIDs.
#
#   b --- subnet 1 --- ib0 a ib1 --- subnet 2 --- c

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

setup() {
	host a 2
	host b
	host c
	ctl add hca sm2 1
	ctl move sm2 1
	ctl move a 2
	ctl move c 1
	mkdir -p /tmp/sm/sm{,2}
	printf '%s 0x0014 0x0014\n\n' "$(guid_of b)" >/tmp/sm/sm/guid2lid
	printf '%s 0x0014 0x0014\n\n' "$(guid_of c)" >/tmp/sm/sm2/guid2lid
	sm_start sm
	sm_start sm2
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	up a ib1 198.51.100.1/24
	up c ib0 198.51.100.3/24
	published a b c
}

test_interfaces_show_which_sm_each_port_is_under() {
	answers a interfaces
	equal "$(values sm_guid)" "$(guid_of sm) $(guid_of sm2)"
	healthy a
}

test_gid_is_looked_for_on_every_rail() {
	answers a path "$(guid_of c)" "$(guid_of b)" "$(guid_of c)"
	equal "$(values dev)" 'ib1 ib0 ib1'
	answers a reverse "$(gid_of c)"
	has dev=ib1 'addrs=["198.51.100.3"]'
	healthy a "$(guid_of c)"
	contains "$ANSWER" '"message":"by ib1"'
	refuses no-path a path gid fe80::99
	contains "$ANSWER" 'no path on ib0; the SA knows no path on ib1'
}

test_rail_that_is_named_is_the_only_one() {
	refuses no-path a path "$(guid_of c)" dev ib0
	answers a reverse lid 20 port 2
	equal "$(values gid)" "$(gid_of c)"
}

test_lid_gets_an_answer_from_each_rail_that_has_it() {
	answers a reverse lid 20
	equal "$(values gid), $(values dev)" "$(gid_of b) $(gid_of c), ib0 ib1"
	equal "$(on a ibat reverse lid 20 | awk '{ print $3, $4 }' | xargs)" \
		'ADDR DEV 192.0.2.2 ib0 198.51.100.3 ib1'
	healthy a lid 20
	contains "$ANSWER" "\"lid 20 on ib1\",\"message\":\"it is $(gid_of c)"
	refuses unknown-lid a path lid 999
	equal "$(values lid)" 999
}

test_rail_needs_no_working_interface() {
	ip -n a link set ib1 down
	trap 'up a ib1' EXIT
	answers a path "$(guid_of c)"
	has ibdev=a port=2
}

test_bond_across_two_subnets_cannot_fail_over() {
	bond a
	up a bond0 192.0.2.1/24
	sleep 5
	finds warning:no-failover:bond0 a
	contains "$ANSWER" 'ib1 is cabled to another subnet'
}
