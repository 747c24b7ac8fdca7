# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Path queries under load and faults. SA requests are counted in the fabric.
#
#   a --- switch --- b, and 8 ports with no host

PORT1=fe80::2:c904:0:1

setup() {
	without_audits
	# Eight ports would pay for a table.
	param path_batch 0
	host a
	host b
	ctl add ports 8
	# With QoS, each service ID is a question of its own.
	sm_start sm -Q
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	published a b
	answers a resolve 192.0.2.2
}

# cold FAULT...: an empty cache, zeroed counts, and a fault on a's path queries.
cold() {
	answers a cache flush
	ctl sa only a 1 attr 0x35 mask 0x800
	(($# == 0)) || ctl sa "$@"
	sa_reset
}

test_rate_codes_are_given_in_gigabits() {
	local pair

	for pair in 23=800 24=1200 25=1600; do
		ctl paths rate "${pair%=*}"
		answers a path gid "$(gid_of b)" fresh
		has "rate_code=${pair%=*}" "rate=${pair#*=}"
	done
	ctl paths rate 0
	flush a
}

test_ten_thousand_requests_for_one_peer_make_one_query() {
	cold delay 100
	rises path_misses 1 ulp a run dst=192.0.2.2 count=10000
	has ok=10000 "dlid=$(lid_of b)" dlids=1
	# An SA that turns slow is asked again after 30 and 90 ms.
	between "$(path_queries a)" 1 3
}

test_many_requests_to_eight_peers_on_a_slow_sa_make_eight_queries() {
	cold rate 100
	ulp a run way=gid dgid=$PORT1 peers=8 count=1500
	has ok=1500
	equal "$(path_queries a)" 8
}

test_no_query_fails_when_a_fifth_of_the_packets_are_lost() {
	ctl seed 1
	cold lose 20
	ulp a run dst=192.0.2.2 service=1 services=1000 count=1000 timeout=120000
	has ok=1000
	between "$(path_queries a)" 1300 2000
}

test_two_thousand_expired_paths_are_not_stale_beside_a_living_sa() {
	local lid=$(($(lid_of b) + 200)) many=(dst=192.0.2.2 service=1 services=2000 count=2000)

	cold
	ulp a run "${many[@]}"
	unheard a move_lid b $lid -Q
	sleep 61
	ctl sa delay 10
	ulp a run "${many[@]}"
	has ok=2000 stale=0 dlids=1 dlid=$lid
	ctl event a 1 reregister
	sleep 2
}

test_slow_reply_still_counts() {
	cold delay 800
	answers a path 192.0.2.2
	between "$(path_queries a)" 2 3
}

test_ibat_has_no_more_than_the_window_in_flight() {
	local window

	for window in 3 8; do
		param sa_window $window
		cold delay 100
		ask a path gid fe80::99:{1..500} timeout 1000
		between "$(grep -o no-path <<<"$ANSWER" | wc -l)" $((window * 5)) $((window * 10))
		equal "$(awk '$1 == "a" { print $3 }' "$FABRIC/sa_peak")" $window
		equal "$(counter pending)" 0
		sleep 1
	done
}

test_cancelled_queries_are_never_sent_again() {
	local sent held

	cold drop 100
	ulp a start dst=192.0.2.2 service=1 services=5000 count=5000 timeout=60000
	ulp a cancel
	has cancelled=5000 callbacks=0
	sent=$(path_queries a)
	positive "$sent"
	held=$(held_back)
	ctl sa clear
	sleep 10
	between "$(path_queries a)" "$sent" $((sent + held))
}

# The gaps double from 0.3 s. From the outage on, ClassPortInfo is asked for every 2 s instead.
test_resends_to_a_silent_sa_slow_down() {
	cold drop 100
	# A reply to a lease's renewal would end the silence, and shorten the gaps again.
	ctl sa only a 1
	refuses sa-silent a path gid "$(gid_of b)" timeout 20000
	equal "$(path_queries a)" 4
	between "$(sa_count a 1 0x01)" 6 9
}

test_busy_means_later() {
	cold busy 2
	answers a path 192.0.2.2
	equal "$(path_queries a)" 3
	cold busy 100
	refuses sa-busy a path 192.0.2.2 timeout 2000
}

test_refusal_names_the_sas_status() {
	cold refuse 1
	refuses sa-refused a path 192.0.2.2
	contains "$(field message)" 'status 0x0700'
	answers a path 192.0.2.2
}

test_duplicate_replies_complete_each_request_once() {
	cold duplicate 100
	ulp a run dst=192.0.2.2 service=1 services=100 count=100
	has ok=100 callbacks=100
}

test_replies_from_another_lid_are_ignored() {
	cold forge 100
	refuses sa-silent a path 192.0.2.2 timeout 1000
}

test_reply_about_other_gids_is_refused() {
	local before

	before=$(counter failed_bad_reply)
	ctl seed 1
	cold corrupt 100
	ulp a run dst=192.0.2.2 service=1 services=200 count=200 timeout=30000
	between $(($(counter failed_bad_reply) - before)) 50 200
	answers a cache flush
}

test_unknown_gids_have_their_own_reasons() {
	cold
	refuses no-path a path gid fe80::99
	has stage=sa
	ulp a run way=gid dgid=$PORT1 sgid=fe80::99
	has error=-ENODEV 'message=no InfiniBand port has the local GID'
}

test_no_path_is_remembered_briefly() {
	cold
	ulp a run way=gid dgid=fe80::99
	ulp a run way=gid dgid=fe80::99 count=100
	has failed=100 callbacks=0 error=-EHOSTUNREACH
	equal "$(path_queries a)" 1
	sleep 1.5
	refuses no-path a path gid fe80::99
	equal "$(path_queries a)" 2
}

test_least_mtu_is_part_of_the_question() {
	local mtu

	answers a path 192.0.2.2
	mtu=$(field mtu)
	answers a path 192.0.2.2 mtu "$mtu"
	has "mtu=$mtu" cached=false
}

test_background_requests_yield_to_callers() {
	cold rate 20
	nsenter --net=/run/netns/a setpriv --reuid 1000 ibat path gid fe80::99:{1..200} \
		timeout 30000 &>/dev/null &
	sleep 2
	answers a path 192.0.2.2 timeout 1000
	between "$(counter pending)" 100 200
	kill $!
	eventually 5 gives pending=0 a stats
}

test_cache_is_bounded_and_keeps_what_is_used() {
	local round

	cold
	param path_cache_max 50
	for round in 1 2 3 4 5; do
		ulp a run dst=192.0.2.2
		ulp a run dst=192.0.2.2
		has cached=1
		ulp a run dst=192.0.2.2 "service=${round}00" services=20 count=20
	done
	equal "$(counter path_entries)" 50
	equal "$(path_queries a)" 101
	param path_cache_max 10
	equal "$(counter path_entries)" 10
	param path_cache_max 0
	answers a path 192.0.2.2
	equal "$(counter path_entries)" 0
	param path_cache_max 65536
}

test_cache_can_be_shown_and_flushed_by_peer() {
	cold
	answers a path gid $PORT1
	answers a path 192.0.2.2 qos 5
	answers a cache show
	contains "$ANSWER" "\"$PORT1\""
	contains "$ANSWER" "\"$(gid_of b)\""
	answers a cache flush 192.0.2.2
	answers a cache show
	has dgid=$PORT1
	lacks "$ANSWER" "\"$(gid_of b)\""
}

test_reply_in_flight_across_a_flush_is_not_cached() {
	cold hold 200
	ulp a start dst=192.0.2.2
	answers a cache flush
	ulp a finish
	has ok=1
	equal "$(counter path_entries)" 0
}

test_killed_caller_cancels_its_blocking_call() {
	local cancelled

	ulp a run dst=192.0.2.2
	cancelled=$(counter cancelled)
	cold drop 100
	nsenter --net=/run/netns/a sh -c 'echo validate >/sys/kernel/debug/ib_at_ulp' &
	eventually 5 pending_is 1
	kill -KILL $!
	eventually 5 pending_is 0
	equal "$(counter cancelled)" $((cancelled + 1))
}

test_validation_names_the_fields_that_differ() {
	ulp a run dst=192.0.2.2
	sa_reset
	ulp a validate
	has status=0 differs=0x0
	equal "$(path_queries a)" 1
	ulp a validate dlid=999
	has status=-116 differs=0x10 "dlid=$(lid_of b)"
	ulp a validate dlid=999 sl=7
	has status=-116 differs=0x8010
	equal "$(counter failed_path_differs)" 2

	ulp a run dst=192.0.2.2 service=7
	sa_reset
	ulp a validate service=7
	has status=0
	equal "$(sa_count a 1 0x35 '' 0x803)" 1
}
