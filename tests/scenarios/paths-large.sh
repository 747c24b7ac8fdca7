# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A job start on a subnet of 2,000 ports.

PORT1=fe80::2:c904:0:1

setup() {
	host a
	ctl add ports 2000
	sm_start
	up a ib0 192.0.2.1/24
	published a
}

# everyone [OPTION...]: from an empty cache, ask for all 2,000 at once.
everyone() {
	answers a cache flush
	sa_reset
	ulp a run way=gid dgid=$PORT1 peers=2000 count=2000 timeout=60000 "$@"
}

tables() { sa_count a 1 0x35 0x12; }

test_one_table_answers_two_thousand_peers() {
	local record

	# So that the count does not depend on how the SA and the caller share the CPUs.
	ctl sa delay 200
	everyone
	has ok=2000 dlids=2000
	between "$(path_queries a)" 1 20
	between "$(tables)" 1 2
	record=$(field record)
	ulp a run way=tree-gid "dgid=$(field dgid)"
	has "record=$record"
}

test_peer_that_the_table_lacks_is_asked_for_alone() {
	ctl sa delay 200
	everyone peers=2010 count=2010
	has ok=2000 failed=10 'message=the SA knows no path on ib0'
	between "$(path_queries a)" 11 30
}

test_single_queries_follow_a_table_that_fails() {
	local fault

	for fault in 'drop 100' 'refuse 100'; do
		ctl sa only a 1 attr 0x35 method 0x12
		ctl sa "$fault"
		everyone peers=300 count=300
		has ok=300 dlids=300
		equal "$(sa_count a 1 0x35 0x01 0x800)" 300
		ctl sa clear
	done
	between "$(counter path_batch_fallbacks)" 2 6
}

test_table_from_before_a_flush_does_not_answer_for_that_peer() {
	answers a cache flush
	sa_reset
	param sa_window 1
	ctl sa only a 1 attr 0x35 method 0x12
	ctl sa delay 2000
	ulp a start way=gid dgid=$PORT1 peers=500 count=500
	sleep 0.5
	equal "$(tables)" 1

	sa_reset
	answers a cache flush fe80::2:c904:0:500
	answers a path gid fe80::2:c904:0:500
	ulp a finish
	param sa_window 8
	has ok=500
	equal "$(path_queries a)" 1
}

test_short_queue_asks_for_no_table() {
	everyone peers=100 count=100
	has ok=100
	equal "$(tables)" 0
}

test_batching_can_be_switched_off() {
	param path_batch 0
	everyone peers=300 count=300
	has ok=300
	equal "$(tables)" 0
	param path_batch 128
}

test_table_is_dropped_when_its_requests_are_cancelled() {
	answers a cache flush
	ctl sa drop 100
	ulp a start way=gid dgid=$PORT1 peers=2000 count=2000
	ulp a cancel
	has cancelled=2000
	sa_reset
	ctl sa clear
	sleep 10
	equal "$(path_queries a)" 0
}
