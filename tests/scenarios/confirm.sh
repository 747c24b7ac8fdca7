# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Peers confirm cached paths, and what fails to be confirmed is mended.
#
#   a --- switch --- b, c, and 200 ports with no host

PORT1=fe80::2:c904:0:1

setup() {
	without_audits
	param ats_publish 0
	host a
	host b
	ctl add hca c 1
	ctl add ports 200
	sm_start
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 2001:db8::2/64
}

# known: the API and the service have b's path, but it is no longer confirmed.
known() {
	param local_service 1
	param path_ttl_s 60
	ctl probes ignore b 1 0
	eventually 30 answers a path 192.0.2.2 fresh
	# A probe that is still open would keep what is known of the peer across the flush.
	sleep 4
	flush a
	ulp a run dst=192.0.2.2
	ulp a run way=cm dst=192.0.2.2
	has ok=1
	sleep 0.5
	sa_reset
}

kill_b() {
	ctl link b 1 down
	sleep 2
}

revive_b() {
	ctl link b 1 up
	eventually 30 has_carrier b ib0
}

test_requests_share_one_probe_and_spare_the_sa() {
	known
	# So few that, on one CPU, submitting them does not make the probe late.
	ulp a run dst=192.0.2.2 count=100
	has ok=100 cached=100 confirmed=100
	# Where the answer can preempt the caller, the later requests need not wait.
	between "$(field callbacks)" 1 100
	equal "$(probes a)" 1
	equal "$(sa_queries a)" 0
}

test_a_confirmation_lasts_for_path_confirm_ms() {
	known
	param path_confirm_ms 3000
	sleep 3
	ulp a run dst=192.0.2.2
	sleep 1
	ulp a run dst=192.0.2.2
	has confirmed=1 callbacks=0
	param path_confirm_ms 0
	ulp a run dst=192.0.2.2 count=5 serial=1
	param path_confirm_ms 100
	has confirmed=5 callbacks=5
	equal "$(probes a)" 6
}

test_caller_that_asks_steadily_never_waits() {
	local i

	known
	param path_confirm_ms 1000
	ulp a run dst=192.0.2.2 fresh=1
	sa_reset
	for ((i = 0; i < 20; i++)); do
		sleep 0.3
		ulp a run dst=192.0.2.2
		has confirmed=1 callbacks=0
	done
	param path_confirm_ms 100
	between "$(probes a)" 7 13
	equal "$(sa_queries a)" 0
}

test_with_no_confirm_a_hit_comes_at_once_and_the_probe_behind_it() {
	known
	ulp a run dst=192.0.2.2 no_confirm=1
	has cached=1 confirmed=0 callbacks=0
	equal "$(probes a)" 1
	sleep 0.5
	gives confirmed=false a path 192.0.2.2 no-confirm
	sleep 0.5
	answers a path 192.0.2.2
	has cached=true stale=false confirmed=true
	equal "$(sa_queries a)" 0
}

test_probes_stand_in_for_the_refresh_but_not_for_expiry() {
	known
	param path_ttl_s 20
	sleep 10
	gives cached=true a path 192.0.2.2
	equal "$(path_queries a)" 0
	sleep 10
	gives cached=false a path 192.0.2.2
}

test_dead_peer_gets_no_route() {
	known
	kill_b
	ulp a run way=cm dst=192.0.2.2
	has failed=1 error=-EINVAL
	ulp a run dst=192.0.2.2
	has failed=1 error=-EHOSTUNREACH
	refuses no-path a path 192.0.2.2
	contains "$(ip -n a neighbour show 192.0.2.2)" lladdr
	revive_b
}

# As rdma_cm asks, but with no neighbour entry that could age meanwhile.
kernel_asks_for_b() { ulp a run way=tree-gid "dgid=$(gid_of b)"; }

test_dead_peers_tries_cost_the_sa_one_query_each() {
	local i

	known
	kill_b
	sa_reset
	for ((i = 0; i < 10; i++)); do
		kernel_asks_for_b
		has failed=1 error=-EINVAL
		sleep 2
	done
	# Ours, to learn that it is dead, and the kernel's ten.
	equal "$(path_queries a)" 11
	revive_b
	sleep 2
	# The first try may go back to the kernel while the peer answers its probe.
	kernel_asks_for_b
	has ok=1
	rises service_paths 1 kernel_asks_for_b
}

test_peer_that_comes_back_unheard_is_cached_for_an_outage() {
	known
	ctl probes ignore b 1 1
	kill_b
	for _ in 1 2; do
		kernel_asks_for_b
		has failed=1 error=-EINVAL
		sleep 2
	done
	revive_b
	sleep 60
	ctl probes ignore b 1 0
	ctl sa only a 1
	ctl sa drop 100
	kernel_asks_for_b
	has ok=1
}

test_job_soon_finds_a_peer_that_came_back_unheard() {
	known
	ctl probes ignore b 1 1
	kill_b
	kernel_asks_for_b
	revive_b
	sleep 2
	sa_reset
	ulp a run way=tree-gid "dgid=$(gid_of b)" count=200
	has ok=200
	between "$(path_queries a)" 1 12
}

test_new_lid_for_one_question_outdates_the_others() {
	local new

	known
	param path_confirm_ms 600000
	new=$(($(lid_of b) + 400))
	unheard a move_lid b $new
	gives "dlid=$new" a path 192.0.2.2 tclass 1
	ask a path 192.0.2.2
	param path_confirm_ms 100
	has "dlid=$new" cached=false
	ctl event a 1 reregister
}

# ask_all TCLASS [OPTION...]
ask_all() { ulp a run way=gid dgid=$PORT1 peers=200 count=200 "tclass=$1" "${@:2}"; }

test_listing_has_each_path_once_though_answers_are_replaced_meanwhile() {
	known
	ask_all 1
	ask_all 2
	ask_all 3
	ask_all 4
	# The pipe is full long before the listing ends.
	on a ibat -j cache show | {
		sleep 0.1
		ask_all 1 fresh=1
		ask_all 4 fresh=1
		cat
	} >/tmp/listing
	between "$(wc -c </tmp/listing)" 150000 1000000
	equal "$(grep -o '"dgid":"fe80::2:c904' /tmp/listing | wc -l)" 800
}

test_memory_pressure_leaves_the_paths_used_last() {
	local tclass

	known
	param path_batch 0
	for tclass in {1..22}; do
		ask_all "$tclass"
	done
	param path_batch 1
	# Hits long ago must not outweigh the latest use.
	param path_confirm_ms 600000
	for tclass in {1..22}; do
		ask_all "$tclass"
	done
	param path_confirm_ms 100
	sleep 1
	answers a path 192.0.2.2
	between "$(counter path_entries)" 4401 4410
	for _ in {1..10}; do
		echo 2 >/proc/sys/vm/drop_caches
	done
	between "$(counter path_entries)" 4096 4224
	gives cached=true a path 192.0.2.2
	gives cached=false a path gid $PORT1 tclass 1
}

test_new_lid_is_found_with_no_event_and_no_report() {
	local old new

	known
	old=$(lid_of b) new=$((old + 300))
	unheard a move_lid b $new
	ulp a run way=cm dst=192.0.2.2 connect=1
	has ok=1 dlid=$new
	ulp a run dst=192.0.2.2
	has dlid=$new confirmed=1
	ctl event a 1 reregister
}

test_with_no_confirm_a_new_lid_comes_at_the_second_try() {
	local old new

	known
	old=$(lid_of b) new=$((old + 1))
	unheard a move_lid b $new
	ulp a run dst=192.0.2.2 no_confirm=1
	has "dlid=$old" confirmed=0
	sleep 0.5
	ulp a run dst=192.0.2.2 no_confirm=1
	has dlid=$new callbacks=0
	ctl event a 1 reregister
}

hit_beside_a_probe() {
	ulp a start dst=192.0.2.2
	ulp a run dst=192.0.2.2 tclass=1 no_confirm=1
	has cached=1
	ulp a finish
	sleep 1
}

test_hit_that_shares_anothers_probe_is_refreshed_if_that_is_late() {
	known
	ulp a run dst=192.0.2.2 tclass=1
	sleep 0.5
	ctl probes ignore b 1 1
	# A quick answer to the first request would confirm the peer for both paths.
	ctl sa delay 50
	rises path_refreshes 1 hit_beside_a_probe
	ctl sa clear
	ctl probes ignore b 1 0
}

test_another_port_with_the_old_lid_confirms_nothing() {
	local old

	known
	old=$(lid_of b)
	unheard a move_lid b $((old + 1))
	unheard a move_lid c "$old"
	gives "dlid=$((old + 1))" a path 192.0.2.2
	equal "$(probes a dlid)" "$old"
	ctl event a 1 reregister
}

test_living_peer_gets_a_route_with_the_sa_dead() {
	known
	sm_signal STOP
	ulp a run way=cm dst=192.0.2.2 timeout=500
	has ok=1
	param path_ttl_s 1
	sleep 1
	ulp a run way=cm dst=192.0.2.2 timeout=500
	has ok=1
	answers a path 192.0.2.2 timeout 100
	has stale=true confirmed=true
	sm_signal CONT
}

test_dead_peer_gets_no_path_with_the_sa_dead() {
	known
	sm_signal STOP
	ctl link b 1 down
	ulp a run way=cm dst=192.0.2.2 timeout=500 count=3 serial=1
	has failed=3
	ask a path 192.0.2.2
	sm_signal CONT
	has reason=sa-silent
	revive_b
}

test_with_the_sa_dead_only_a_peer_that_never_answered_probes_goes_unconfirmed() {
	known
	ctl probes ignore b 1 1
	answers a path 192.0.2.2
	sleep 1
	sm_signal STOP
	answers a path 192.0.2.2
	sm_signal CONT
	has cached=true confirmed=false

	known
	answers a path 192.0.2.2
	ctl probes ignore b 1 1
	sleep 1
	answers a path 192.0.2.2
	sleep 1
	sm_signal STOP
	ask a path 192.0.2.2
	sm_signal CONT
	has reason=sa-silent
}

test_peer_that_ignores_probes_costs_the_sa_no_more_than_stock() {
	local i

	known
	ctl probes ignore b 1 1
	for ((i = 0; i < 20; i++)); do
		ulp a run way=cm dst=192.0.2.2
		has ok=1
		sleep 0.5
	done
	equal "$(sa_queries a)" 20
	between "$(probes a)" 2 4
}

# slow_peers_in_turn BEFORE DURING [N]: 200 peers are asked for at once, and then again N at a
# time, when they are slow to answer probes. BEFORE and DURING are the SA's faults in each round.
slow_peers_in_turn() {
	known
	param path_batch 0
	ctl sa "$1"
	ulp a run way=gid dgid=$PORT1 peers=200 count=200
	sleep 0.5
	ctl sa "$2"
	ctl probes delay 1
	sa_reset
	ulp a run way=gid dgid=$PORT1 peers=200 count=200 "serial=${3-1}"
	ctl probes delay 0
	ctl sa clear
	param path_batch 1
	has confirmed=200
}

test_sa_goes_first_while_waiting_for_slow_peers_would_hold_a_job_up() {
	slow_peers_in_turn 'delay 0' 'delay 0'
	between "$(probes a)" 1 10
}

test_sa_that_was_slow_in_a_burst_goes_first_too() {
	slow_peers_in_turn 'delay 20' 'delay 0'
	between "$(probes a)" 1 10
}

test_sa_that_was_slow_in_a_burst_goes_first_for_two_callers_at_a_time() {
	slow_peers_in_turn 'delay 20' 'delay 0' 2
	between "$(probes a)" 2 40
}

test_slow_peers_go_first_for_callers_who_would_queue_at_the_sa() {
	slow_peers_in_turn 'rate 2000' 'rate 2000' 10
	between "$(path_queries a)" 0 20
}

test_slow_peers_go_first_while_the_sa_is_slower() {
	slow_peers_in_turn 'delay 200' 'delay 200'
	between "$(path_queries a)" 0 10
}

test_slow_peers_go_first_for_two_callers_at_a_time_while_the_sa_is_slower() {
	slow_peers_in_turn 'delay 200' 'delay 200' 2
	between "$(path_queries a)" 0 20
}

test_probes_of_many_peers_are_paced_and_ask_the_sa_nothing() {
	known
	ulp a run way=gid dgid=$PORT1 peers=200 count=200
	sleep 0.5
	sa_reset
	ulp a run way=gid dgid=$PORT1 peers=200 count=200
	has confirmed=200 cached=200
	equal "$(probes a)" 200
	equal "$(sa_queries a)" 0
}

test_unprivileged_users_probes_are_bounded_and_refuse_no_cached_answer() {
	local before

	known
	ulp a run way=gid dgid=$PORT1 peers=200 count=200
	sleep 1.5
	sa_reset
	ANSWER=$(on a "${NOBODY[@]}" ibat -j path gid fe80::2:c904:0:{{1..9}{0..9},{1..9}{0..9}}{,})
	lacks "$ANSWER" reason
	between "$(probes a)" 1 128

	before=$(counter neighbour_repairs)
	kill_b
	on a "${NOBODY[@]}" ibat path 192.0.2.2 2>/tmp/stderr || contains "$(</tmp/stderr)" 'no path'
	sleep 2
	equal "$(counter neighbour_repairs)" "$before"
	revive_b
}

# retries DST: as a ULP does that never reports, every two seconds.
retries() {
	ulp a run way=cm "dst=$1"
	has failed=1
	sleep 2
	ulp a run way=cm "dst=$1" connect=1
	has ok=1 "dgid=$(gid_of b)"
}

test_replaced_hca_is_found_again_by_a_ulp_that_never_reports() {
	# An old entry could fail by itself meanwhile.
	ip -n a neighbour flush dev ib0
	known
	replace_hca b 0x0002c90300000b01 192.0.2.2/24 2001:db8::2/64
	sleep 2
	retries 192.0.2.2
	answers a resolve 2001:db8::2
	replace_hca b 0x0002c90300000b02 192.0.2.2/24 2001:db8::2/64
	sleep 2
	retries 2001:db8::2
}

test_report_by_gid_alone_mends_the_neighbour_entry() {
	known
	param local_service 0
	ulp a run way=gid "dgid=$(gid_of b)"
	replace_hca b 0x0002c90300000b03 192.0.2.2/24
	sleep 2
	ulp a report
	sleep 2
	gives "dgid=$(gid_of b)" a resolve 192.0.2.2
}
