# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Ports that need a GRH, have no GUID at first, or work under an alias.
#
#   v, w, which are virtual functions --- switch --- a, and 40 ports with no host

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

PORT1=fe80::2:c904:0:1
ALIAS=fe80::2:c903:0:aaaa

vf() {
	ctl add vf "$1"
	namespace "$1"
	give "$1" 1 "$1" ib0
}

setup() {
	ctl paths hops 2
	host a
	vf v
	vf w
	ctl guid w 1 0x0002c90300007700
	ctl add hca peer 1
	ctl add ports 40
	sm_start
	up a ib0 192.0.2.1/24
	up w ib0 192.0.2.7/24
	ip -n v address add 192.0.2.6/24 dev ib0
	ip -n v link set ib0 up
	published a w
}

test_port_with_no_guid_is_named_and_publishes_nothing() {
	refuses no-guid v path 192.0.2.1
	has error=ENODEV
	refuses no-guid v path gid "$(gid_of a)"
	gives reason=no-guid v interfaces
	finds fault:no-guid:ib0 v
	equal "$(sa_count v 1 0x31)" 0
}

test_port_works_once_it_has_a_guid() {
	ctl guid v 1 0x0002c90300006600
	eventually 30 has_carrier v ib0
	eventually 10 holds "$(gid_of v)" 0=192.0.2.6
	answers v path 192.0.2.1
	joins v a
	has hop_limit=2 "dlid=$(lid_of a)"
	answers v reverse "$(gid_of w)"
	addrs_are 192.0.2.7
	healthy v 192.0.2.7
}

test_table_comes_with_a_grh_and_keeps_the_hop_limit() {
	sa_reset
	ulp v run way=gid dgid=$PORT1 peers=40 count=40 serial=1
	has ok=40
	equal "$(tables v)" 1
	answers v path gid fe80::2:c904:0:27
	has cached=true hop_limit=2
}

test_rdma_cm_connects_by_the_services_path() {
	local record

	ulp v run way=cm dst=192.0.2.7 connect=1
	has ok=1
	record=$(field record)
	param local_service 1
	rises service_paths 1 ulp v run way=cm dst=192.0.2.7 connect=1
	has ok=1 "record=$record"
	param local_service 0
}

test_peer_is_probed_although_its_path_has_a_hop_limit() {
	local gid

	gid=$(gid_of w)
	answers v path gid "$gid"
	sleep 1
	sa_reset
	answers v path gid "$gid"
	has cached=true confirmed=true
	equal "$(probes v) $(path_queries v)" '1 0'
	ctl link w 1 down
	sleep 2
	refuses no-path v path gid "$gid"
	ctl link w 1 up
	eventually 30 has_carrier w ib0
}

# With a GRH, ib_core lets a reply from any LID through.
test_reply_from_another_lid_is_ignored() {
	local before

	before=$(counter sa_foreign_replies)
	ctl sa only v 1 attr 0x35 mask 0x800
	ctl sa forge 100
	refuses sa-silent v path gid "$(gid_of a)" fresh timeout 2000
	positive $(($(counter sa_foreign_replies) - before))
}

test_interface_under_an_alias_guid_is_found_and_published() {
	local address

	ctl alias a 1 0x0002c9030000aaaa
	eventually 10 grep -q aaaa /sys/class/infiniband/a/ports/1/gids/1
	address=$(hwaddr_of a ib0)
	ip -n a link set ib0 down
	ip -n a link set ib0 address "${address%:*:*:*:*}:00:00:aa:aa"
	up a ib0
	eventually 10 holds $ALIAS 0=192.0.2.1
	eventually 10 holds "$(gid_of a)" ''
	ip -n v neighbour flush dev ib0
	answers a path 192.0.2.6
	has sgid=$ALIAS
	answers v path 192.0.2.1
	has dgid=$ALIAS "dlid=$(lid_of a)"
	sleep 1
	gives confirmed=true a path 192.0.2.6
	has cached=true
	gives confirmed=true v path 192.0.2.1
	has cached=true
	healthy a 192.0.2.6
}

test_new_alias_serves_as_a_source_at_once() {
	ctl alias w 1 0x0002c9030000bbbb
	eventually 10 grep -q bbbb /sys/class/infiniband/w/ports/1/gids/1
	ulp w run way=gid "dgid=$(gid_of v)" sgid=fe80::2:c903:0:bbbb
	has ok=1 sgid=fe80::2:c903:0:bbbb
	ulp w run way=gid "dgid=$(gid_of v)" sgid=fe80::2:c903:0:cccc
	has failed=1 callbacks=0 error=-ENODEV
}
