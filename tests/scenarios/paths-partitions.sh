# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tables in other partitions, and the SM's log. 200 ports, of which the first 100 are "half".

PORT1=fe80::2:c904:0:1

# partitions MEMBERSHIP: of the default partition.
partitions() {
	sm_conf partitions <<-EOF
		Default=0x7fff, ipoib: ALL=$1, SELF=full;
		every=0x10, ipoib: ALL=full;
		half=0x20, ipoib: $(guid_of a)=full$(printf ',\n0x0002c904000000%02x=full' {1..100});
	EOF
}

setup() {
	host a
	ctl add ports 200
	partitions full
	sm_start sm -s 3600 -d 2
	up a ib0 192.0.2.1/24
	ip -n a link add link ib0 name every type ipoib pkey 0x8010
	ip -n a link add link ib0 name half type ipoib pkey 0x8020
	up a every
	up a half
}

log_lines() { awk '/ERR 1F1A/ { count++ } END { print count + 0 }' /tmp/sm/sm/log; }

# job INTERFACE: 100 peers, one by one. Sets LOGGED.
job() {
	local before

	before=$(log_lines)
	flush a
	sa_reset
	ulp a run way=gid dgid=$PORT1 peers=100 count=100 serial=1 \
		"ifindex=$(ip -n a -o link show "$1" | cut -d: -f1)"
	has ok=100 dlids=100
	LOGGED=$(($(log_lines) - before))
}

test_default_partition_gets_a_table() {
	job ib0
	equal "$(tables a)" 1
	between "$(path_queries a)" 20 40
	equal "$LOGGED" 0
}

test_other_partitions_get_none() {
	local interface

	for interface in every half; do
		job $interface
		equal "$(tables a) $(path_queries a) $LOGGED" '0 100 0'
	done
}

test_limited_member_of_the_default_partition_asks_for_no_table_and_no_size() {
	partitions limited
	sed -i /^every=/d /tmp/sm/partitions.conf
	sm_signal HUP
	eventually 60 refuses no-pkey a path gid $PORT1 dev every
	sleep 5
	sa_reset
	ulp a run way=gid dgid=$PORT1 peers=100 count=100 serial=1
	has failed=100
	equal "$(tables a) $(sa_count a 1 0x20)" '0 0'
}
