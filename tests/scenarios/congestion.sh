# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An SA that is slow, paused or overloaded.
#
#   a --- switch --- b, and 60 ports with no host

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh

PORT1=fe80::2:c904:0:1

setup() {
	without_audits
	param ats_publish 0
	param local_service 1
	# A table would take the load off the queue, which is what is tested here.
	param path_batch 0
	host a
	host b
	ctl add hca peer 1
	ctl add ports 60
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	# The kernel asks for ClassPortInfo a second after a port comes up.
	sleep 2
}

silence() {
	answers a interfaces
	field sa_silence_ms
}

sa_is_heard() { equal "$(silence)" 0; }

# cold FAULT...: a's client knows a quick SA, and nothing is cached. Then the fault.
cold() {
	param path_ttl_s 60
	param path_grace_s 600
	param sa_window 8
	ulp a run dst=192.0.2.2 fresh=1 count=20 serial=1
	eventually 30 sa_is_heard
	flush a
	sa_reset
	ctl sa only a 1
	(($# == 0)) || ctl sa "$@"
}

# slow RATE: cold, and the SA serves that many path queries a second. IPoIB's are
# exempt: one that chances to come is sent 22 times, and so changes the rate.
slow() {
	cold rate "$1"
	ctl sa only a 1 attr 0x35 mask 0x800
}

# ports COUNT: the first so many ports' GIDs. ibat asks for them through the window.
ports() { printf 'fe80::2:c904:0:%x ' $(seq "$1"); }

# Two questions, and the port's time-outs, which double from 30 ms.
test_slow_sa_is_asked_once_for_waves_of_routes() {
	cold delay 1700
	ulp a run way=cm dst=192.0.2.2 count=1000
	has ok=1000
	between "$(sa_queries a)" 2 7
	sleep 1
	sa_reset
	ulp a run way=cm dst=192.0.2.2 count=1000
	has ok=1000
	# The burst can keep b from the one CPU until its probe is overdue, and the SA is asked too.
	between "$(sa_queries a)" 0 1
}

test_service_holds_routes_past_the_kernels_own_two_seconds() {
	cold delay 2500
	ulp a run way=cm dst=192.0.2.2 count=256
	has ok=256
	between "$(sa_queries a)" 2 8
}

test_routes_outlast_a_pause_of_the_sa() {
	cold
	sm_signal STOP
	ulp a start way=cm dst=192.0.2.2 count=256 timeout=2000
	sleep 2.5
	sm_signal CONT
	ulp a finish
	has ok=256
	between "$(sa_queries a)" 1 12
}

test_kernels_time_out_is_restored_with_the_service_off() {
	cold
	ulp a run way=cm dst=192.0.2.2
	param local_service 0
	# The kernel's one timer still runs for that query.
	sleep 70
	ulp a listen count=1
	ulp a run way=cm dst=192.0.2.2
	between "$(field ms)" 1500 3500
	ulp a listen count=0
	param local_service 1
}

test_reply_is_heard_after_twenty_seconds() {
	cold delay 20000
	answers a path 192.0.2.2 timeout 120000
	between "$(path_queries a)" 1 5
	between "$(sa_queries a)" 1 14
}

test_reply_is_cached_after_its_waiters_have_left() {
	cold delay 3000
	refuses sa-silent a path 192.0.2.2 timeout 200
	sleep 4
	gives cached=true a path 192.0.2.2 timeout 200
}

test_callers_questions_all_leave_at_once() {
	local way

	for way in gid tree-gid; do
		cold delay 1000
		ulp a start way=$way dgid=$PORT1 peers=60 count=60
		sleep 0.5
		between "$(path_queries a)" 60 64
		ulp a finish
		has ok=60
		ctl sa clear
	done
}

test_sa_that_answers_once_a_second_is_not_made_slower() {
	slow 1
	ulp a run way=gid dgid=$PORT1 peers=40 count=40 timeout=300000
	has ok=40
	between "$(path_queries a)" 40 45
}

test_overloaded_sa_gets_no_more_from_the_service_than_from_stock() {
	local job=(way=tree-gid "dgid=$PORT1" peers=40 count=40 timeout=100000) stock

	slow 1
	param local_service 0
	ulp a run "${job[@]}"
	param local_service 1
	has ok=40
	stock=$(path_queries a)
	ctl sa clear
	sleep 1
	slow 1
	rises service_paths 40 ulp a run "${job[@]}"
	between "$(path_queries a)" 40 $((stock + 5))
}

test_sa_that_answers_once_a_second_is_not_made_slower_by_a_table() {
	slow 1
	param path_batch 1
	ulp a run way=gid dgid=$PORT1 peers=40 count=40 timeout=300000
	param path_batch 0
	has ok=40
	between "$(path_queries a)" 10 46
}

# OpenSM serves Sets from a queue of their own.
test_replies_that_pass_a_backlog_of_paths_prove_none_of_it_lost() {
	slow 5
	ulp a start way=gid dgid=$PORT1 peers=60 count=60 timeout=300000
	keep_the_sa_answering 10
	ulp a finish
	has ok=60
	between "$(path_queries a)" 60 64
}

test_paced_queries_do_not_take_a_slow_sa_for_a_lossy_one() {
	for _ in {1..4}; do
		slow 1
		# shellcheck disable=SC2046
		answers a path gid $(ports 40) timeout 300000
		between "$(path_queries a)" 40 43
		ctl sa clear
	done
}

# The SA takes 10 of each round, so a sender that waits for its answers needs 60 + 50 + ...
test_sa_that_sheds_old_requests_answers_all_in_the_end() {
	slow 10
	ctl sa shed 1000
	ulp a run way=gid dgid=$PORT1 peers=60 count=60 timeout=300000
	has ok=60
	between "$(path_queries a)" 61 215
}

test_sa_that_sheds_most_of_a_burst_gets_no_more_from_the_service_than_from_stock() {
	local job=(way=tree-gid "dgid=$PORT1" peers=60 count=60 timeout=2000) sends ok

	slow 8
	ctl sa shed 500
	param local_service 0
	ulp a run "${job[@]}"
	param local_service 1
	sends=$(path_queries a) ok=$(field ok)
	# Linux 5.10 never resends. Later kernels send each query that fails 11 times.
	((sends > 60)) || sends=$((ok + 11 * (60 - ok)))
	ctl sa clear
	sleep 1
	slow 8
	ctl sa shed 500
	ulp a run "${job[@]}"
	between "$(field ok)" "$ok" 59
	# Those that stay lost go back to the kernel after 4 s, and not at our deadline.
	between "$(field ms)" 4000 10000
	between "$(path_queries a)" 60 $((sends + 5))
}

test_paced_queries_to_an_sa_that_sheds_are_seldom_resent() {
	slow 2
	ctl sa shed 1000
	# shellcheck disable=SC2046
	answers a path gid $(ports 40) timeout 300000
	between "$(path_queries a)" 41 120
}

test_query_that_is_known_to_get_lost_is_resent_ten_times_a_second() {
	cold drop 100
	# Only a query with a traffic class is dropped.
	ctl sa only a 1 attr 0x35 mask 0x400
	ulp a start way=gid dgid=$PORT1 tclass=1 timeout=60000
	answers a path 192.0.2.2
	sleep 1
	sa_reset
	sleep 2
	between "$(path_queries a)" 16 20
	ctl sa clear
	ulp a finish
	has ok=1
}

test_burst_that_is_lost_is_resent_once_and_leaves_no_mad_posted() {
	cold drop 100
	ulp a start way=gid dgid=$PORT1 peers=60 count=60
	sleep 0.3
	ctl sa drop 0
	ulp a finish
	has ok=60
	between "$(path_queries a)" 120 127
	eventually 1 counter_is sa_posted 0
}

# From Linux 6.17, those queries fill all of ib_core's slots.
test_lost_burst_that_nobody_waits_for_holds_up_no_later_query() {
	cold drop 100
	ulp a run way=gid dgid=fe80::2:c905:1:0 peers=500 count=500 timeout=20
	has failed=500
	ctl sa drop 0
	ulp a run way=gid dgid=$PORT1 timeout=1000
	has ok=1
	eventually 3 counter_is sa_posted 0
}

test_waiting_in_our_own_queue_is_not_called_silence() {
	cold delay 100
	# shellcheck disable=SC2046
	rises failed_sa_silent 0 ask a path gid $(ports 60) timeout 450
	has reason=sa-busy
}

test_waiting_in_the_sas_queue_is_not_called_silence() {
	slow 20
	rises failed_sa_silent 0 ulp a run way=gid dgid=$PORT1 peers=60 count=60 timeout=1000
	has 'message=the SA stayed busy on ib0'
}

test_expired_paths_are_not_stale_beside_a_living_sa() {
	cold
	ulp a run way=gid dgid=$PORT1 peers=60 count=60
	param path_ttl_s 1
	sleep 1.5
	ctl sa rate 10
	ulp a run way=gid dgid=$PORT1 peers=60 count=60
	has ok=60 stale=0
	between "$(field ms)" 5000 9000
}

test_each_outage_has_its_own_grace() {
	cold
	answers a path 192.0.2.2
	param path_ttl_s 1
	param path_grace_s 20
	sleep 1
	ctl sa drop 100
	gives stale=true a path 192.0.2.2 no-confirm
	sleep 12
	ctl sa drop 0
	sleep 60
	ctl sa drop 100
	answers a path 192.0.2.2 no-confirm
	has stale=true confirmed=false
}

test_query_from_an_outage_is_sent_again_once_another_is_answered() {
	cold drop 100
	ulp a start way=gid dgid=$PORT1 timeout=600000
	sleep 100
	ctl sa drop 0
	answers a path 192.0.2.2 timeout 600000
	sleep 1
	pending_is 0
	ulp a finish
	has ok=1
}

test_lost_query_goes_back_to_the_kernel_beside_an_sa_that_answers_others() {
	cold
	ctl sa only a 1 attr 0x35 mask 0x800
	ctl sa drop 100
	ulp a start way=tree-gid dgid=$PORT1
	rises service_back_busy 1 keep_the_sa_answering 6
	ctl sa clear
	ulp a finish
	sa_is_heard
}

# keep_the_sa_answering SECONDS: with queries that are not for paths.
keep_the_sa_answering() {
	local i

	for ((i = 0; i < 2 * $1; i++)); do
		refuses no-record a reverse $PORT1 fresh
		sleep 0.5
	done
}

test_one_lost_query_is_no_lasting_silence() {
	cold drop 100
	refuses sa-silent a path 192.0.2.2 timeout 100
	ctl sa drop 0
	sleep 5
	sa_is_heard
}

test_new_query_is_not_resent_for_the_silence_that_another_met() {
	cold drop 100
	# The service asks for ClassPortInfo when it starts, and next after a second.
	param local_service 0
	flush a
	param local_service 1
	sleep 0.3
	ctl sa drop 0
	ctl sa delay 15
	ulp a run way=gid "dgid=$PORT1"
	has ok=1
	equal "$(path_queries a)" 1
}

test_silent_sa_gets_ever_fewer_sends_and_eight_posted_mads() {
	local sent held

	cold drop 100
	ulp a start way=gid dgid=fe80::2:c905:1:0 peers=500 count=500 timeout=600000
	held=$(held_back)
	sleep 5
	between "$(sa_queries a)" $((500 - held)) 512
	between "$(counter sa_posted)" 1 8
	sent=$(sa_queries a)
	sleep 40
	between $(($(sa_queries a) - sent)) 15 21
	ulp a cancel
	sleep 300
	sent=$(sa_queries a)
	sleep 100
	between $(($(sa_queries a) - sent)) 0 1
	between "$(counter sa_posted)" 1 8
}

# A whole cluster would send these at the moment when the SA returns.
test_sa_that_returns_gets_no_refresh_that_it_has_missed() {
	local silent_s

	for silent_s in 2 30; do
		cold
		ulp a run way=gid dgid=$PORT1 peers=60 count=60
		sleep 46
		ctl sa drop 100
		ulp a run way=gid dgid=$PORT1 peers=60 count=60 no_confirm=1
		has cached=60
		sleep $silent_s
		ctl sa drop 0
		sa_reset
		sleep 60
		equal "$(path_queries a) $(sa_queries a)" '0 1'
	done
}

test_next_hit_repeats_a_refresh_that_was_lost() {
	cold
	answers a path 192.0.2.2
	sleep 46
	ctl sa drop 100
	gives cached=true a path 192.0.2.2
	ctl sa drop 0
	sleep 3
	gives cached=true a path 192.0.2.2
	sleep 15
	gives cached=true a path 192.0.2.2
}

test_misses_go_back_at_once_after_four_seconds_of_silence() {
	cold drop 100
	rises service_back_timeout 1 ulp a run way=cm dst=192.0.2.2 timeout=500
	between "$(field ms)" 4000 5000
	ulp a run way=cm dst=192.0.2.2 timeout=500
	has failed=1
	between "$(field ms)" 500 1000
	ctl sa drop 0
	ulp a run way=cm dst=192.0.2.2
	sleep 3
	sa_is_heard
	rises service_paths 1 ulp a run way=cm dst=192.0.2.2
}

test_callers_starve_neither_refreshes_nor_leases() {
	local gid

	cold
	gid=$(gid_of a)
	param ats_lease_s 10
	param ats_publish 1
	published a
	ctl probes ignore b 1 1
	answers a path 192.0.2.2
	ctl sa rate 40
	ulp a start way=reverse dgid=fe80::2:c905:1:0 peers=1200 count=1200 timeout=60000
	sleep 6
	ulp a run dst=192.0.2.2 no_confirm=1
	sleep 2
	answers a cache show 192.0.2.2
	between "$(field age_ms)" 0 3000
	sleep 12
	holds "$gid" 0=192.0.2.1
	positive "$(counter pending)"
	ulp a cancel
	ctl probes ignore b 1 0
}

test_address_is_published_only_while_its_lease_holds() {
	cold
	param ats_lease_s 10
	param ats_publish 1
	published a
	ctl sa drop 100
	sleep 11
	unpublished a 192.0.2.1 pending
	ctl sa drop 0
	published a
	param ats_publish 0
	param ats_lease_s 900
}

test_crowd_of_hosts_publishes_through_a_slow_sa() {
	local i

	for ((i = 10; i < 31; i++)); do
		ctl add hca "h$i" 1
		give "h$i" 1 b "h$i"
		ip -n b address add "198.51.$i.1/24" dev "h$i"
		ip -n b link set "h$i" up
	done
	eventually 60 has_carrier b h30
	sa_reset
	ctl sa only attr 0x31
	ctl sa rate 4
	param ats_publish 1
	sleep 60
	omits '"pending"' on b ibat -j local
	between "$(awk '$3 == "0x31" { sum += $6 } END { print sum }' "$FABRIC/sa_counts")" 46 240
}
