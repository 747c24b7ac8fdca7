# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cache compares itself with the SA, and stops the ways of answering that prove wrong.
#
#   a --- switch --- b, and 40 bare ports. TCP port 4420 has a QoS rule for SL 5.

# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

B=(way=cm dst=192.0.2.2)
PORTS=(way=tree-gid dgid=fe80::2:c904:0:1)

setup() {
	param ats_publish 0
	qos_rule 4420 5
	host a
	host b
	ctl add ports 40
	sm_start sm -Q
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	ip -n a neigh replace 192.0.2.2 dev ib0 lladdr "$(hwaddr_of b ib0)"
	param local_service 1
}

# begin [QOS_SERVICE_IDS]: with an empty cache, and no finding.
begin() {
	param qos_service_ids "${1-1}"
	flush a
	sleep 1
	sa_reset
}

# routes SL OPTION...: rdma_cm gets that SL.
routes() {
	ulp a run "${B[@]}" "${@:2}"
	has failed=0 "sl_mask=$((1 << $1))"
}

# steadily SECONDS OPTION...: two routes a second.
steadily() {
	local i

	for ((i = 0; i < 2 * $1; i++)); do
		ulp a run "${B[@]}" "${@:2}"
		sleep 0.5
	done
}

# audits_found LIST: as JSON has it, without quotes.
audits_found() {
	answers a interfaces
	equal "$(field findings | tr -d '"')" "[$1]"
}

test_first_hits_are_audited_and_then_one_in_ten_seconds() {
	begin
	rises audits 3 steadily 5 service=1000
	rises audits 3 steadily 30 service=1000
	equal "$(path_queries a)" 7
	equal "$(counter audits_differed)" 0
	audits_found ''
}

test_only_a_query_that_was_saved_pays_for_an_audit() {
	begin
	rises audits 0 routes 0 service=1000 services=20 count=20 serial=1
	sleep 20
	equal "$(path_queries a)" 20
}

test_ibats_own_hits_start_no_audit() {
	begin
	answers a path 192.0.2.2
	rises audits 0 gives cached=true a path 192.0.2.2
}

test_audits_can_be_switched_off() {
	param path_audit_s 0
	trap 'param path_audit_s 10' EXIT
	begin
	rises audits 0 steadily 12 service=1000
}

test_service_whose_rule_was_overlooked_gets_its_sl_and_is_reported() {
	begin 0
	nsenter --net=/run/netns/a ibat monitor audits >/tmp/events &
	trap 'kill $!' EXIT
	sleep 1
	routes 0 service=4420
	sleep 1
	routes 5 service=4420
	routes 0 service=1000
	audits_found sharing
	finds warning:audit-sharing:ib0 a
	contains "$ANSWER" 'TCP port 4420 has a path of its own'
	contains "$(</tmp/events)" ' finding sharing'
	contains "$(ibat stats prometheus)" 'ib_at_port_audit_sharing{device="a",port="1"} 1'
	contains "$(dmesg | tail -n 1)" 'a/1: a service has a path of its own'
}

test_one_connection_beside_a_busy_service_is_right_within_ten_seconds() {
	begin 0
	steadily 4 service=1000
	routes 0 service=4420
	steadily 10 service=1000
	routes 5 service=4420
}

test_audit_that_awaits_its_time_outlasts_a_slow_reply() {
	begin 0
	steadily 4 service=1000
	routes 0 service=4420
	ctl sa only a 1
	ctl sa delay 200
	ulp a run way=gid dgid=fe80::2:c904:0:1
	ctl sa clear
	sleep 10
	audits_found sharing
}

test_finding_lasts_until_an_sm_event_a_flush_or_a_new_list() {
	local ending

	for ending in 'ctl event a 1 reregister' 'flush a' 'param qos_service_ids 4420'; do
		begin 0
		routes 0 service=4420
		sleep 70
		audits_found sharing
		$ending
		sleep 1
		audits_found ''
	done
}

test_finding_outlasts_the_audits() {
	begin 0
	routes 0 service=4420
	sleep 1
	param path_audit_s 0
	trap 'param path_audit_s 10' EXIT
	audits_found sharing
	routes 5 service=4420
}

test_fresh_and_the_doctor_ask_the_real_question() {
	begin 0
	gives sl=0 a path 192.0.2.2 tcp-port 4420
	gives sl=5 a path 192.0.2.2 tcp-port 4420 fresh
	flush a
	finds fault:service-shared:192.0.2.2 a 192.0.2.2 tcp-port 4420
	flush a
	healthy a 192.0.2.2 tcp-port 1000
}

test_sa_that_hides_its_qos_is_found_out() {
	ctl qos hide 1
	trap 'ctl qos hide 0' EXIT
	begin
	steadily 1 service=1000
	routes 0 service=4420
	sleep 10
	routes 5 service=4420
	routes 0 service=1000
	audits_found sharing
}

test_listed_port_keeps_its_path_and_all_others_share_one() {
	begin 988,4420
	ulp a enrol "${PORTS[@]}" peers=16 "service=$((TCP + 4400))" services=512 count=512
	param local_service 0
	ulp a play reference=1
	param local_service 1
	begin 988,4420
	ulp a play
	has ok=512 wrong=0 unchecked=0
	sleep 30
	between "$(sa_count a 1 0x35)" 7 17
	between "$(awk '$1 == "a" { sum += $6 } END { print sum }' "$FABRIC/sa_counts")" 7 20
	routes 5 service=4420
	audits_found ''
	ulp a disband
}

test_list_is_taken_as_people_write_it() {
	local list

	for list in '4420' '988 4420' '988; 4420,' '4400-4430' 0x1061144 0X1061100-0x10611FF 04420; do
		begin "$list"
		gives sl=0 a path 192.0.2.2 tcp-port 1000
		gives cached=true a path 192.0.2.2 tcp-port 1001
		gives sl=5 a path 192.0.2.2 tcp-port 4420
	done
	param qos_service_ids '10, 20-30 0x1061144'
	for list in 4420,nvme 30-20 '20 - 30' 65535-65536 nvme '' "$(seq -s, 2 66)"; do
		fails param qos_service_ids "$list"
		equal "$(<"$PARAMETERS/qos_service_ids")" 10,20-30,0x1061144
	done
	contains "$(dmesg | tail -n 7)" '"nvme" is no TCP port'
	for list in 0:0 off:0 1:1 Y:1 $' 1\r':1 1-1:1-1; do
		param qos_service_ids "${list%:*}"
		equal "$(<"$PARAMETERS/qos_service_ids")" "${list#*:}"
	done
}

test_change_of_policy_is_mended_and_is_no_finding() {
	begin
	routes 5 service=4420
	qos_rule 4420 6
	trap 'qos_rule 4420 5; sm_signal HUP; sleep 2' EXIT
	sm_signal HUP
	sleep 2
	rises audits_differed 1 steadily 1 service=4420
	routes 6 service=4420
	audits_found ''
}

# A job large enough for a table, and then a hit on one of the table's paths.
use_a_table() {
	sa_reset
	ulp a run "${PORTS[@]}" peers=40 count=40 serial=1
	has ok=40
	sleep 11
	ulp a run way=tree-gid dgid=fe80::2:c904:0:28
	sleep 50
}

test_tables_that_differ_twice_are_no_longer_fetched() {
	begin
	use_a_table
	equal "$(tables a)" 1
	audits_found ''
	ctl tables rate 2
	trap 'ctl tables rate 0' EXIT
	use_a_table
	use_a_table
	audits_found tables
	finds warning:audit-tables:ib0 a
	use_a_table
	equal "$(tables a)" 0
}

test_doctor_after_a_job_costs_few_queries_and_leaves_the_tally_alone() {
	local before

	begin
	routes 0 service=5000 services=200 count=200
	ulp a run dst=192.0.2.2 "service=$((TCP + 5000))" services=200 count=200
	answers a service
	before=${ANSWER##*'"queries"'}
	sa_reset
	healthy a 192.0.2.2
	between "$(path_queries a)" 5 20
	answers a service
	equal "${ANSWER##*'"queries"'}" "$before"
}
