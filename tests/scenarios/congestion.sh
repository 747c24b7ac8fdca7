# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An SA that is slow, paused, overloaded or silent.
#
#   a --- switch --- b, and 60 ports with no host

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh

PORT1=fe80::2:c904:0:1

setup() {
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

test_slow_sa_is_asked_once_for_waves_of_routes() {
	cold delay 1700
	ulp a run way=cm dst=192.0.2.2 count=1000
	has ok=1000
	sleep 1
	ulp a run way=cm dst=192.0.2.2 count=1000
	has ok=1000
	between "$(sa_queries a)" 1 5
}

test_service_holds_routes_past_the_kernels_own_two_seconds() {
	cold delay 2500
	ulp a run way=cm dst=192.0.2.2 count=256
	has ok=256
	between "$(sa_queries a)" 1 5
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
	sleep 7
	ulp a listen count=1
	ulp a run way=cm dst=192.0.2.2
	between "$(field ms)" 1500 3500
	ulp a listen count=0
	param local_service 1
}

test_reply_is_heard_after_twenty_seconds() {
	cold delay 20000
	answers a path 192.0.2.2 timeout 120000
	between "$(sa_queries a)" 1 8
}

test_reply_is_cached_after_its_waiters_have_left() {
	cold delay 3000
	refuses sa-silent a path 192.0.2.2 timeout 200
	sleep 4
	gives cached=true a path 192.0.2.2 timeout 200
}

# The bound has room for two windows that are taken for lost, and for time-outs.
test_sa_that_answers_once_a_second_is_not_made_slower() {
	slow 1
	ulp a run way=gid dgid=$PORT1 peers=40 count=40 timeout=300000
	has ok=40
	between "$(sa_queries a)" 40 60
}

test_sa_that_answers_once_a_second_is_not_made_slower_by_a_survey() {
	slow 1
	param path_batch 128
	ulp a run way=gid dgid=$PORT1 peers=40 count=40 timeout=300000
	param path_batch 0
	has ok=40
	between "$(sa_queries a)" 10 55
}

# Now and then a reply chances to come just after a resend. It is
# taken for that send's, and the rest of the window for lost.
test_sa_that_answers_once_a_second_is_rarely_taken_for_a_lossy_one() {
	local before resends mistaken=0

	for _ in {1..8}; do
		slow 1
		before=$(counter sa_resends)
		ulp a run way=gid dgid=$PORT1 peers=40 count=40 timeout=300000
		has ok=40
		resends=$(($(counter sa_resends) - before))
		between $resends 1 20
		mistaken=$((mistaken + (resends > 3)))
		ctl sa clear
	done
	between $mistaken 0 3
}

test_sa_that_sheds_old_requests_answers_all_in_the_end() {
	slow 2
	ctl sa shed 1000
	ulp a run way=gid dgid=$PORT1 peers=40 count=40 timeout=300000
	has ok=40
	between "$(sa_queries a)" 41 80
}

test_waiting_in_our_own_queue_is_not_called_silence() {
	cold delay 100
	rises failed_sa_silent 0 ulp a run way=gid dgid=$PORT1 peers=60 count=60 timeout=450
	has 'message=the SA stayed busy on ib0'
}

test_expired_paths_are_not_stale_beside_a_living_sa() {
	cold
	ulp a run way=gid dgid=$PORT1 peers=60 count=60
	param path_ttl_s 1
	sleep 1.5
	ctl sa delay 250
	ulp a run way=gid dgid=$PORT1 peers=60 count=60
	has ok=60 stale=0
	between "$(field ms)" 1500 9000
}

test_each_outage_has_its_own_grace() {
	cold
	answers a path 192.0.2.2
	param path_ttl_s 1
	param path_grace_s 20
	sleep 1
	ctl sa drop 100
	gives stale=true a path 192.0.2.2
	sleep 15
	ctl sa drop 0
	sleep 60
	ctl sa drop 100
	gives stale=true a path 192.0.2.2
}

test_query_from_an_outage_is_sent_again_once_another_is_answered() {
	cold drop 100
	ulp a start way=gid dgid=$PORT1 timeout=600000
	sleep 100
	ctl sa drop 0
	# A shorter deadline would itself bring the next resend forward.
	answers a path 192.0.2.2 timeout 600000
	sleep 1
	pending_is 0
	ulp a finish
	has ok=1
}

test_our_queue_does_not_hold_up_the_kernels_queries_when_the_sa_turns_slow() {
	cold delay 1000
	ulp a start way=tree-gid dgid=$PORT1 peers=24 count=24
	sleep 0.2
	equal "$(path_queries a)" 24
	ulp a finish
	has ok=24
}

test_one_lost_query_is_no_lasting_silence() {
	cold drop 100
	refuses sa-silent a path 192.0.2.2 timeout 100
	ctl sa drop 0
	sleep 5
	sa_is_heard
}

test_silent_sa_gets_ever_fewer_sends_and_eight_posted_mads() {
	local sent

	cold
	param sa_window 32
	ulp a run way=reverse dgid=$PORT1 peers=600 count=600
	answers a cache flush
	sa_reset
	ctl sa drop 100
	ulp a start way=reverse dgid=$PORT1 peers=100 count=100 timeout=600000
	sleep 2
	between "$(ats_queries a)" 32 36
	between "$(counter sa_posted)" 1 8
	sleep 40
	sent=$(ats_queries a)
	sleep 60
	between $(($(ats_queries a) - sent)) 0 2
	between "$(counter sa_posted)" 1 8
	ulp a cancel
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
	ulp a start way=gid dgid=fe80::2:c905:1:0 peers=1200 count=1200 timeout=60000
	sleep 6
	ulp a run dst=192.0.2.2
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
