# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One entry for all services of a peer, for as long as the SA claims no QoS.

# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh

B=dst=192.0.2.2

# qos TRUE|FALSE: the running SM takes it up, and no host hears of that.
qos() {
	sm_conf opensm <<<"qos $1"
	unheard a sm_signal HUP
}

setup() {
	without_audits
	qos_policy
	host a
	host b
	sm_start sm -s 3600
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	published a b
	ulp a run $B
	# The kernel asks for ClassPortInfo a second after a port comes up.
	sleep 2
}

start_cold() {
	flush a
	sa_reset
}

claims() { sa_count a 1 0x01; }

test_claim_is_asked_for_once_in_a_paths_life() {
	start_cold
	ulp a run $B service=$((TCP + 1001)) count=100
	sleep 30
	ulp a run $B service=$((TCP + 1002)) count=100
	sleep 31
	ulp a run $B service=$((TCP + 1001)) count=100
	equal "$(path_queries a) $(claims)" '2 2'
}

test_old_no_path_for_one_service_hides_no_newer_path() {
	start_cold
	ctl link b 1 down
	eventually 30 gives reason=no-path a path gid "$(gid_of b)" tcp-port 4420
	ctl link b 1 up
	eventually 30 has_carrier b ib0
	sleep 2
	eventually 30 answers a path gid "$(gid_of b)"
	sleep 600
	ctl sa only a 1
	ctl sa drop 100
	gives stale=true a path gid "$(gid_of b)" tcp-port 4420
}

test_services_and_classes_share_an_entry_and_get_the_sas_record() {
	local serial record option

	for serial in 0 1; do
		start_cold
		ulp a run $B service=1000 services=50 count=50 serial=$serial
		has ok=50
		equal "$(path_queries a) $(claims) $(counter path_entries)" '1 1 1'
	done
	record=$(field record)
	for option in 'qos 8' 'tclass 0' 'tcp-port 1'; do
		# shellcheck disable=SC2086
		gives cached=true a path 192.0.2.2 $option
	done
	gives cached=false a path 192.0.2.2 tclass 1
	ulp a run way=tree-path $B service=1049
	has "record=$record"
}

test_namespace_that_ends_leaves_the_claim_alone() {
	start_cold
	ulp a run $B service=1000
	unshare -n true
	sleep 1
	ulp a run $B service=1001
	equal "$(claims)" 1
}

test_shared_entry_serves_every_service_in_an_outage() {
	start_cold
	ulp a run $B service=1000 services=2 count=2
	sleep 61
	sm_signal STOP
	ulp a run $B service=2000
	sm_signal CONT
	has ok=1 stale=1
	sleep 5
}

test_sa_that_refuses_the_question_is_taken_to_have_qos() {
	start_cold
	ctl sa only a 1 attr 0x01
	ctl sa refuse 100
	ulp a run $B service=1000 services=5 count=5 serial=1
	has ok=5
	# The first question went as a shared one, beside the claim.
	equal "$(path_queries a) $(claims)" '6 1'
}

test_nobody_fails_for_a_claim_that_is_lost() {
	start_cold
	ctl sa only a 1 attr 0x01
	ctl sa drop 100
	ulp a run $B service=1000 services=5 count=5 timeout=2000
	has ok=5
}

# keep_asking SECONDS
keep_asking() {
	local i

	for ((i = 0; i < $1; i += 10)); do
		ulp a run $B service=3000 services=2 count=2
		sleep 10
	done
}

test_qos_that_is_switched_on_is_noticed_within_a_paths_life() {
	local wait

	for wait in keep_asking sleep; do
		qos FALSE
		start_cold
		ulp a run $B service=$((TCP + 1001)) services=2 count=2
		has sl=0
		qos TRUE
		$wait 60
		ulp a run $B service=$((TCP + 1001))
		has sl=1
		ulp a run $B service=$((TCP + 1002))
		has sl=2
	done
}

test_each_sl_is_the_sas_own_with_qos() {
	local service

	start_cold
	ulp a run $B service=$((TCP + 1000)) services=4 count=4
	for service in 0 1 2; do
		ulp a run $B service=$((TCP + 1000 + service))
		has cached=1 sl=$service
	done
}

test_site_without_rules_on_services_shares_them_but_not_classes() {
	param qos_service_ids 0
	start_cold
	ulp a run $B service=2000 services=50 count=50
	equal "$(path_queries a)" 1
	gives sl=3 a path 192.0.2.2 tcp-port 7 qos 8
	gives cached=true a path 192.0.2.2 tcp-port 9 qos 8
	param qos_service_ids 1
}

test_qos_that_is_switched_off_is_noticed_too() {
	qos FALSE
	sleep 61
	# The claim is asked for once this has been answered. A second request's path could come
	# after the claim, and would then already serve all services.
	ulp a run $B service=$((TCP + 1001))
	sleep 0.1
	sa_reset
	ulp a run $B service=4000 services=50 count=50
	equal "$(path_queries a)" 1
}
