# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Alternate paths. a and b have two ports each, and no address on the second.
#
#   a === switch === b
#   c ---        --- d

# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh

setup() {
	local name number=0

	without_audits
	param ats_publish 0
	host a 2
	host b 2
	host c
	host d
	sm_start
	for name in a b c d; do
		up $name ib0 192.0.2.$((++number))/24
	done
}

node_queries() { echo $(($(sa_count "$1" 1 0x11) + $(sa_count "$1" 2 0x11))); }

pair_has() {
	watcher "$1" pair "$2"
	has "${@:3}"
}

test_both_ends_take_their_other_port() {
	sa_reset
	pair_has a 192.0.2.2 differs=sgid,dgid,slid,dlid,. port=2 "primary_dlid=$(lid_of b)" \
		"sgid=$(gid_of a 2)" "dgid=$(gid_of b 2)" "slid=$(lid_of a 2)" "dlid=$(lid_of b 2)"
	equal "$(node_queries a) $(path_queries a 1) $(path_queries a 2)" '2 1 1'
	sa_reset
	pair_has a 192.0.2.2 "dlid=$(lid_of b 2)"
	equal "$(node_queries a) $(path_queries a 1) $(path_queries a 2)" '0 0 0'
}

test_lowering_the_limit_shrinks_the_cache_of_node_records() {
	pair_has a 192.0.2.2 "dlid=$(lid_of b 2)"
	equal "$(counter node_entries)" 2
	param path_cache_max 1
	param path_cache_max 65536
	equal "$(counter node_entries)" 1
}

test_each_path_gets_one_probe_though_no_confirmation_lasts() {
	pair_has c 192.0.2.2 differs=dgid,dlid,.
	param path_confirm_ms 0
	sa_reset
	watcher c pair 192.0.2.2
	param path_confirm_ms 100
	has differs=dgid,dlid,.
	equal "$(probes c)" 2
}

test_one_end_takes_its_other_port() {
	pair_has a 192.0.2.3 differs=sgid,slid,. port=2 "dlid=$(lid_of c)"
	pair_has c 192.0.2.2 differs=dgid,dlid,. port=1 "dlid=$(lid_of b 2)"
}

test_with_one_port_and_one_lid_there_is_none() {
	pair_has c 192.0.2.4 differs=. "dlid=$(lid_of d)"
}

test_an_alternate_can_be_watched_and_a_port_that_is_down_is_passed_over() {
	watcher a watch 192.0.2.2 alternate=1
	watcher a watch 192.0.2.2 group=1
	sleep 2
	ctl link b 2 down
	sleep 8
	watcher a cancel
	has calls=1 cause=peer-dead
	watcher a cancel group=1
	has calls=0
	pair_has a 192.0.2.2 differs=sgid,slid,.
	ctl link a 2 down
	eventually 10 pair_has a 192.0.2.2 differs=.
	ctl link a 2 up
	ctl link b 2 up
	eventually 30 port_active a 2
	eventually 30 port_active b 2
}

test_an_sa_that_withholds_node_records_leaves_the_local_port() {
	local fault

	for fault in 'refuse 10' 'drop 100'; do
		ctl sa clear
		flush a
		ctl sa only attr 0x11
		ctl sa "$fault"
		pair_has a 192.0.2.2 differs=sgid,slid,.
		sleep 5
		contains "$(on a ibat stats prometheus)" 'port_sa_outages_total{device="a",port="1"} 0'
	done
}

test_the_deadline_gives_the_primary_alone() {
	flush a
	ctl sa only a 2
	ctl sa drop 100
	watcher a pair 192.0.2.2 timeout=1000
	has "primary_dlid=$(lid_of b)" differs=.
}

logged() { contains "$(dmesg)" "ib_at_sample_failover: $1"; }

test_the_sample_follows_its_path_and_then_migrates() {
	flush a
	prints "primary to LID $(lid_of b); alternate by another port" \
		sample_connect failover a 192.0.2.2
	sleep 1
	move_lid b 80
	eventually 10 logged 'reconnect to LID 80'
	sleep 1
	ctl link b 1 down
	eventually 10 logged "migrate to LID $(lid_of b 2)"
	ctl link b 1 up
}

test_the_sample_reconnects_by_another_device() {
	ctl add hca first 1
	ctl add hca second 1
	namespace bonded
	give first 1 bonded ib0
	give second 1 bonded ib1
	ip -n bonded link add bond0 type bond mode active-backup miimon 100 primary ib0
	ip -n bonded link set ib0 master bond0
	ip -n bonded link set ib1 master bond0
	up bonded bond0 192.0.2.30/24
	eventually 30 has_carrier bonded ib1
	eventually 30 gives ibdev=first bonded path 192.0.2.4
	prints "primary to LID $(lid_of d); alternate none" sample_connect failover bonded 192.0.2.4
	ctl link first 1 down
	eventually 10 logged 'set up again on device second'
	eventually 1 logged "reconnect to LID $(lid_of d)"
	unload ib_at_sample_failover
}

test_with_lmc_the_lids_differ() {
	sm_stop
	rm /tmp/sm/sm/guid2lid
	sm_start sm --lmc 1
	eventually 30 pair_has c 192.0.2.4 differs=slid,dlid,. "dgid=$(gid_of d)"
	pair_has c 192.0.2.4 "dlid=$(($(lid_of d) + 1))" "slid=$(($(lid_of c) + 1))"
	eventually 30 pair_has a 192.0.2.3 differs=sgid,slid,dlid,.

	# The SA's first path has other LIDs, and that is no change.
	watcher c watch 192.0.2.4 alternate=1 flags=1
	sleep 3
	watcher c cancel
	has stopped=1 calls=0
}
