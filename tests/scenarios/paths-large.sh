# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tables of paths, on a subnet of 2,000 ports.

PORT1=fe80::2:c904:0:1 PORT500=fe80::2:c904:0:500

setup() {
	host a
	ctl add ports 2000
	sm_start sm -s 3600
	up a ib0 192.0.2.1/24
	published a
}

# job PEERS [OPTION...]: ask for so many, by default at once.
job() { ulp a run way=gid dgid=$PORT1 "peers=$1" "count=$1" timeout=60000 "${@:2}"; }

# first_job PEERS [OPTION...]: the same, knowing nothing.
first_job() {
	flush a
	sa_reset
	job "$@"
}

# cost_the_price LEAST MOST: a's path queries. Misses wait only 60 ms for their table, and
# on the debug kernel it takes longer than that, so there any number of them may go singly.
cost_the_price() {
	local most=$2

	[[ ! -e /proc/lockdep ]] || most=2011
	between "$(path_queries a)" "$1" "$most"
}

# size_queries: LinkRecords and SwitchInfoRecords.
size_queries() { echo $(($(sa_count a 1 0x20) + $(sa_count a 1 0x14))); }

test_first_path_query_brings_the_size_with_two_gets() {
	first_job 1
	sleep 1
	equal "$(sa_queries a) $(size_queries)" '2 2'
}

test_one_table_answers_two_thousand_peers() {
	local record

	first_job 2000
	has ok=2000 dlids=2000
	cost_the_price 200 345
	equal "$(tables a)" 1
	record=$(field record)
	ulp a run way=tree-gid "dgid=$(field dgid)"
	has "record=$record"
}

test_peers_asked_one_by_one_pay_for_a_table_and_all_of_it_is_kept() {
	local record

	first_job 450 serial=1 among=2000
	equal "$(tables a)" 1
	between "$(counter table_entries)" 2000 2020
	equal "$(counter path_entries)" 450
	job 2000 serial=1
	has ok=2000 dlids=2000
	cost_the_price 200 345
	record=$(field record)
	ulp a run way=tree-gid "dgid=$(field dgid)"
	has "record=$record"
}

test_misses_wait_for_a_table_behind_a_long_queue_that_moves() {
	first_job 1
	sleep 1
	sa_reset
	ctl sa rate 500
	job 2000
	has ok=2000
	equal "$(tables a)" 1
	cost_the_price 200 345
}

test_misses_wait_for_a_table_behind_other_hosts_queries() {
	sleep 61
	sa_reset
	ctl sa delay 500
	job 2000
	has ok=2000
	equal "$(tables a)" 1
	cost_the_price 200 350
}

test_earlier_table_earns_no_credit() {
	sleep 120
	ctl event a 1 reregister
	sleep 1
	sa_reset
	job 3
	equal "$(tables a) $(path_queries a)" '0 3'
}

test_queries_of_an_earlier_minute_pay_for_nothing() {
	first_job 190 serial=1
	sleep 61
	job 190 serial=1
	equal "$(tables a) $(path_queries a)" '0 380'
}

test_ibat_pays_for_a_table_too() {
	flush a
	sa_reset
	answers a path gid fe80::2:c904:0:{1..6}{{0..9},{a..f}}{{0..9},{a..f}}
	equal "$(tables a)" 1
	cost_the_price 200 345
}

test_small_job_on_the_lowest_lids_fetches_no_table() {
	first_job 10 serial=1
	equal "$(path_queries a)" 10
	first_job 200 serial=1
	equal "$(tables a)" 0
	equal "$(path_queries a)" 200
}

# The debug kernel needs over 100 ms to come back to a peer, so there each request would probe.
# Whenever its one CPU then stalled for 8 ms, the SA would rightly go first for 100 requests.
test_ranks_of_200_peers_at_once() {
	[[ ! -e /proc/lockdep ]] || param path_confirm_ms 10000
	param local_service 1
	first_job 200 way=tree-gid count=6400 service=5000 services=6400
	param path_confirm_ms 100
	param local_service 0
	has ok=6400
	between "$(sa_queries a)" 200 450
}

test_path_from_a_table_is_as_old_as_the_table() {
	first_job 600
	sleep 10
	sa_reset
	rises table_hits 1 gives cached=true a path gid fe80::2:c904:0:7d0
	has confirmed=true
	equal "$(probes a)" 1
	equal "$(path_queries a)" 0
	sleep 51
	gives cached=false a path gid fe80::2:c904:0:7cf
}

test_table_does_not_answer_for_a_flushed_peer_or_after_a_new_sm() {
	first_job 600
	answers a cache flush $PORT500
	sa_reset
	gives cached=false a path gid $PORT500
	gives cached=true a path gid fe80::2:c904:0:501
	ctl event a 1 sm_change
	sleep 1
	gives cached=false a path gid fe80::2:c904:0:502
}

test_table_from_before_a_flush_does_not_answer_for_that_peer() {
	flush a
	sa_reset
	ctl sa only a 1 attr 0x35 method 0x12
	ctl sa delay 2000
	job 600
	equal "$(tables a)" 1
	answers a cache flush $PORT500
	eventually 10 has_table
	gives cached=true a path gid fe80::2:c904:0:501
	gives cached=false a path gid $PORT500
}

has_table() { positive "$(counter table_entries)"; }

test_peer_that_the_table_lacks_is_asked_for_alone() {
	first_job 2010
	has ok=2000 failed=10 'message=the SA knows no path on ib0'
	cost_the_price 210 355
}

test_nobody_depends_on_a_table_and_none_soon_follows_one_that_fails() {
	local fault

	for fault in 'drop 100' 'refuse 100'; do
		ctl sa only a 1 attr 0x35 method 0x12
		ctl sa "$fault"
		first_job 500 timeout=10000
		has ok=500 dlids=500
		sleep 13
		job 500 dgid=$PORT500
		has ok=500
		equal "$(tables a)" 1
		ctl sa clear
	done
	equal "$(counter path_batch_fallbacks)" 2
}

# lossy_job PERCENT: and then waits until a table that was lost has been given up.
lossy_job() {
	ctl sa lose "$1"
	first_job 2000 timeout=10000
	has ok=2000
	TABLES=$(tables a)
	ctl sa clear
	sleep 13
}

test_lossy_fabric_fails_nobody() {
	lossy_job 1
	between "$TABLES" 0 1
}

test_table_that_loses_segments_fails_nobody_who_waits_for_it() {
	# The previous test may have lost a query for the size, without which there is no table.
	sleep 61
	first_job 450 serial=1
	equal "$(tables a)" 1
	ctl sa only a 1 attr 0x35 method 0x12
	lossy_job 1
	equal "$TABLES" 1
}

test_sa_that_withholds_the_size_gets_no_table_query() {
	ctl hardened a 1 32
	first_job 2000
	has ok=2000
	sleep 13
	sleep 61
	job 2000
	ctl hardened a 1 0
	equal "$(tables a)" 0
	between "$(size_queries)" 1 3
	sleep 13
}

test_size_that_was_lost_is_asked_for_again() {
	sleep 61
	sa_reset
	job 2000 serial=1
	equal "$(tables a) $(size_queries)" '1 2'
}

test_reports_before_each_question_cause_no_table() {
	first_job 1000 report=1
	has ok=1000
	equal "$(path_queries a)" 1000
	sleep 2
}

test_unprivileged_user_causes_no_table() {
	local round

	flush a
	sa_reset
	for round in 1 2 3; do
		on a "${NOBODY[@]}" ibat path gid fe80::2:c904:0:${round}{0..9}{0..9} \
			fe80::2:c904:0:$((round + 3)){0..9}{0..9} >/dev/null
		sleep 1
	done
	equal "$(tables a) $(path_queries a)" '0 600'
}

test_any_path_batch_but_zero_goes_by_cost() {
	param path_batch 50
	first_job 100
	equal "$(tables a)" 0
	first_job 500 serial=1
	equal "$(tables a)" 1
	param path_batch 1
}

test_tables_can_be_switched_off() {
	param path_batch 0
	first_job 600
	param path_batch 1
	has ok=600
	equal "$(path_queries a)" 600
}

test_nothing_is_sent_for_cancelled_requests() {
	local held

	flush a
	ctl sa drop 100
	ulp a start way=gid dgid=$PORT1 peers=2000 count=2000
	ulp a cancel
	has cancelled=2000
	held=$(held_back)
	sa_reset
	ctl sa clear
	sleep 10
	between "$(path_queries a)" 0 "$held"
}

# grow_to LID: a new port gets that LID after a has learnt the size, which then expires.
grow_to() {
	ctl add hca "far$1" 1
	sm_signal HUP
	eventually 120 port_active "far$1"
	first_job 900 serial=1
	equal "$(tables a)" 1
	unheard a move_lid "far$1" "$1" -s 3600
	sleep 61
	sa_reset
}

test_burst_that_outgrows_a_new_price_still_gets_its_table() {
	grow_to 4000
	job 2000
	has ok=2000
	equal "$(tables a)" 1
	cost_the_price 400 680
}

# The last port's LID sets the price, though the job sees only low ones.
test_subnet_that_has_grown_is_priced_anew() {
	grow_to 8000
	job 790
	has ok=790
	equal "$(tables a) $(path_queries a)" '0 790'
}
