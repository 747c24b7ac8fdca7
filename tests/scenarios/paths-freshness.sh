# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each row of the freshness table, and what happens when the subnet changes.
#
#   a --- switch --- b, with a master SM and later a standby

setup() {
	without_audits
	sm_conf opensm <<-EOF
		sminfo_polling_timeout 1000
		polling_retry_number 6
	EOF
	host a
	host b
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	published a b
}

# known: b's path was fetched just now, and nothing was asked since.
known() {
	param path_refresh_s 5
	param path_ttl_s 60
	param path_grace_s 600
	ctl probes ignore b 1 0
	eventually 30 answers a path 192.0.2.2 fresh
	ctl sa only a 1
	sa_reset
}

test_young_entry_costs_the_sa_nothing() {
	known
	sleep 3
	answers a path 192.0.2.2
	has cached=true stale=false
	equal "$(path_queries a)" 0
}

test_older_entry_answers_at_once_with_one_refresh_behind() {
	known
	sleep 46
	ctl sa delay 100
	ulp a run dst=192.0.2.2 count=100 no_confirm=1
	has cached=100 callbacks=0
	sleep 1
	ulp a run dst=192.0.2.2 count=100
	equal "$(path_queries a)" 1
}

test_entry_that_no_probe_confirms_is_refreshed_early() {
	local i

	known
	ctl probes ignore b 1 1
	for ((i = 0; i < 20; i++)); do
		ulp a run dst=192.0.2.2 no_confirm=1
		has cached=1 callbacks=0
		sleep 2
	done
	between "$(path_queries a)" 7 12
}

test_refresh_that_the_sa_refuses_is_not_repeated() {
	local i

	# A peer that is known to ignore probes would have the SA asked beside each.
	flush a
	known
	sleep 46
	ctl sa refuse 100
	for ((i = 0; i < 5; i++)); do
		answers a path 192.0.2.2
		has cached=true
		sleep 0.1
	done
	equal "$(path_queries a)" 1
}

test_idle_entry_costs_nothing_and_is_fetched_anew_once_expired() {
	known
	sleep 61
	equal "$(path_queries a)" 0
	answers a path 192.0.2.2
	has cached=false
	equal "$(path_queries a)" 1
}

test_silent_sa_leaves_known_peers_answered() {
	known
	sleep 61
	ctl sa drop 100
	ulp a run dst=192.0.2.2 count=100
	has ok=100 stale=100 "dlid=$(lid_of b)"
	between "$(field ms)" 3900 5000
	sleep 30
	between "$(sa_queries a)" 1 13
	refuses sa-silent a path 192.0.2.2 no-stale timeout 2000
	refuses sa-silent a path 192.0.2.2 fresh timeout 2000
	answers a path 192.0.2.2 timeout 100
	has stale=true
}

test_grace_period_ends_only_stale_answers_that_cannot_be_confirmed() {
	known
	sleep 4
	flush a
	ctl probes ignore b 1 1
	for _ in 1 2; do
		answers a path 192.0.2.2
		sleep 1
	done
	param path_ttl_s 1
	param path_grace_s 10
	ctl sa drop 100
	answers a path 192.0.2.2
	has stale=true confirmed=false
	sleep 10
	refuses sa-silent a path 192.0.2.2 timeout 3000
	refuses sa-silent a path 192.0.2.2 timeout 3000 no-confirm
	ctl probes ignore b 1 0
	answers a path 192.0.2.2
	has stale=true confirmed=true
	param path_grace_s 0
	refuses sa-silent a path 192.0.2.2 timeout 3000
	ctl sa clear
	answers a path 192.0.2.2
	has stale=false
}

test_sm_events_expire_entries() {
	local event

	for event in sm_change reregister; do
		known
		ctl event a 1 $event
		sleep 0.5
		equal "$(path_queries a)" 0
		answers a path 192.0.2.2
		has cached=false
		ctl event a 1 $event
		ctl sa drop 100
		sleep 0.5
		answers a path 192.0.2.2
		has stale=true
		ctl sa clear
	done
}

test_entry_never_outlives_a_port_going_down() {
	known
	ctl sa only a 1 attr 0x35 mask 0x800
	ctl link a 1 down
	eventually 5 gives reason=port-down a path 192.0.2.2
	ctl sa drop 100
	ctl link a 1 up
	eventually 30 answers a resolve 192.0.2.2
	refuses sa-silent a path 192.0.2.2 timeout 3000
}

test_entry_never_outlives_a_change_of_p_keys() {
	known
	ctl sa drop 100
	sm_conf partitions <<-EOF
		Default=0x7fff,ipoib:ALL=full;
		other=0x1:ALL=full;
	EOF
	sm_signal HUP
	eventually 30 grep -qr 0x8001 /sys/class/infiniband/a/ports/1/pkeys
	eventually 30 answers a resolve 192.0.2.2
	refuses sa-silent a path 192.0.2.2 timeout 3000
}

test_entry_never_outlives_a_failure_report() {
	known
	ulp a run dst=192.0.2.2
	ctl sa drop 100
	ulp a report
	has accepted=1
	ulp a report
	has accepted=0
	refuses sa-silent a path 192.0.2.2 timeout 3000
}

test_reply_in_flight_across_a_report_is_not_cached() {
	known
	ulp a run dst=192.0.2.2
	ctl sa hold 1000
	ulp a start dst=192.0.2.2 fresh=1
	ulp a report
	ulp a finish
	has ok=1
	equal "$(counter path_entries)" 0
}

test_entry_never_outlives_the_sa_saying_no_path() {
	local gid

	gid=$(gid_of b)
	known
	ctl link b 1 down
	eventually 30 gives reason=no-path a path gid "$gid" fresh
	sleep 2
	ctl sa drop 100
	refuses sa-silent a path gid "$gid" timeout 3000
	ctl link b 1 up
	eventually 30 has_carrier b ib0
}

# move_b: b gets another LID, which a has no way to know. Sets OLD and NEW.
move_b() {
	answers a path gid "$(gid_of b)" fresh
	OLD=$(lid_of b) NEW=$((OLD + 16))
	unheard a move_lid b $NEW
	answers a cache show gid "$(gid_of b)"
	has stale=false "dlid=$OLD"
}

test_peers_new_lid_is_learnt_by_report_probe_or_expiry() {
	local gid

	gid=$(gid_of b)
	known
	answers a cache flush
	param path_refresh_s 1000
	param path_ttl_s 1000
	move_b
	ulp a run way=gid "dgid=$gid" no_confirm=1
	has "dlid=$OLD"
	ulp a report
	gives "dlid=$NEW" a path gid "$gid"

	move_b
	gives "dlid=$OLD" a path gid "$gid" no-confirm
	sleep 0.5
	gives "dlid=$NEW" a path gid "$gid" no-confirm

	param path_confirm_ms 600000
	move_b
	gives "dlid=$OLD" a path gid "$gid"
	param path_ttl_s 1
	gives "dlid=$NEW" a path gid "$gid"
	param path_confirm_ms 100
	ctl event a 1 reregister
}

test_failover_fails_no_request_and_causes_no_burst() {
	local gid stale=0 deadline

	sm_stop
	sm_start sm -p 5
	sm_start standby
	gid=$(gid_of b)
	known
	param path_ttl_s 1
	ulp a run way=gid "dgid=$gid" tclass=1 tclasses=200 count=200
	sleep 2
	sa_reset
	sm_stop
	deadline=$((SECONDS + 60))
	until [[ $(port_attr a 1 sm_lid) -eq $(lid_of standby) && $(field stale) == false ]]; do
		answers a path gid "$gid"
		has "dlid=$(lid_of b)"
		[[ $(field stale) == false ]] || stale=1
		((SECONDS < deadline)) || fail "the standby did not take over"
		sleep 0.5
	done
	equal $stale 1
	sleep 10
	between "$(path_queries a)" 1 20
}

test_late_reply_for_a_former_gid_is_neither_returned_nor_cached() {
	local gid

	gid=$(gid_of b)
	known
	answers a cache flush
	ctl sa hold 500
	ulp a start way=gid "dgid=$gid" timeout=5000
	ctl guid a 1 0x0002c90300001234
	ulp a finish
	has ok=1 sgid=fe80::2:c903:0:1234
	ctl sa clear
	eventually 60 answers a path gid "$gid"
	ulp a run way=gid "dgid=$gid"
	contains "$(field record)" fe800000000000000002c90300001234
}
