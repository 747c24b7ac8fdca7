# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each check of "ibat qualify" fails on a fabric that is made to break it.
#
#   a --- switch --- b, c. TCP port 4420 has a QoS rule for SL 5.

# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh
# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

setup() {
	qos_rule 4420 5
	host a
	host b
	host c
	ctl add hca peer 1
	sm_start sm -Q
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	up c ib0 192.0.2.3/24
	published a b c
	answers a resolve 192.0.2.2 192.0.2.3
}

# judges FINDINGS SETTINGS [ARGUMENT...]: exactly these warnings and faults, within a minute.
judges() {
	local expected=$1 status=0

	[[ $1 != *fault:* ]] || expected+=' fault:not-qualified:host' status=1
	ask a qualify "${@:3}"
	[[ $(findings 'warning|fault') == "$expected" && $STATUS == "$status" ]] ||
		fail "expected '$expected'; found status $STATUS: $ANSWER"
	has "settings=local_service=$2"
	between "$TOOK_MS" 0 60000
}

# breaking WORD...: that fault of the fabric, whose last word is its value, for this test.
breaking() {
	ctl "$@"
	# shellcheck disable=SC2064
	trap "ctl ${*:1:$#-1} 0; flush a" EXIT
}

test_healthy_fabric_passes_and_nothing_is_changed() {
	local before

	before=$(cat "$PARAMETERS"/*)
	sa_reset
	judges '' observe 192.0.2.2 192.0.2.3
	equal "$(findings note)" ''
	contains "$ANSWER" '2 of 2 peers answer'
	contains "$ANSWER" "ib_at's own probe of 192.0.2.2 is answered"
	contains "$ANSWER" 'and for no other'
	contains "$ANSWER" 'these have a rule: TCP port 4420"'
	contains "$ANSWER" 'agrees with 3 single queries'
	contains "$ANSWER" 'can be read back'
	has qos=true lost=0 "kernel=$(uname -r)"
	equal "$(cat "$PARAMETERS"/*)" "$before"
	equal "$(tables a) $(sa_count a 1 0x31 0x02)" '1 0'
	between "$(sa_count a 1 0x35)" 40 100
}

test_neighbours_stand_in_for_peers_that_are_not_named() {
	judges '' observe
	contains "$ANSWER" '2 of 2 peers answer'
	ip -n a neigh flush dev ib0
	judges warning:no-peers:ib0 observe
	contains "$ANSWER" 'passed as far as it was tried'
}

test_anonymous_report_has_no_address_guid_or_name() {
	local word

	breaking probes ignore b 1 1
	judges 'warning:no-arp-reply:peer 3 warning:probes-ignored:peer 1' observe \
		192.0.2.2 "$(gid_of c)" 192.0.2.99 anonymous
	for word in 192.0.2 fe80 c903 ib0 '"a/1'; do
		lacks "$ANSWER" "$word"
	done
}

test_peer_that_ignores_probes() {
	breaking probes ignore b 1 1
	judges warning:probes-ignored:192.0.2.2 observe 192.0.2.2 192.0.2.3
}

test_peer_that_is_slow_to_answer() {
	breaking probes delay b 1 50
	judges warning:probes-slow:192.0.2.2 observe 192.0.2.3 192.0.2.2
}

test_port_that_answers_for_any_gid() {
	breaking probes lax a 1 1
	judges fault:probes-lax:ib0 0 192.0.2.2
}

# If b got one, it would answer.
test_wrong_gid_goes_to_no_other_host() {
	breaking probes lax b 1 1
	judges '' observe 192.0.2.2
}

test_record_that_is_not_the_sas() {
	flush a
	answers a path 192.0.2.3
	breaking paths rate 2
	judges fault:record-differs:192.0.2.3 0 192.0.2.2 192.0.2.3
	contains "$ANSWER" 'ib_at gives rate_code 7, but a single query gives 2'
}

test_service_that_shares_a_path_though_it_has_a_rule() {
	param qos_service_ids 988
	trap 'param qos_service_ids 1' EXIT
	judges fault:service-shared:ib0 'observe qos_service_ids=1' 192.0.2.2
	contains "$ANSWER" 'for TCP port 4420 ib_at gives sl 0, but a single query gives 5'
	param qos_service_ids 4420
	judges '' observe 192.0.2.2 tcp-port 4420
}

test_sa_that_hides_its_qos() {
	breaking qos hide 1
	judges fault:record-differs:ib0 0 192.0.2.2
	contains "$ANSWER" 'though the SA says that QoS is off'
}

test_table_that_differs_from_single_queries() {
	breaking tables rate 2
	judges fault:table-differs:ib0 'observe path_batch=0' 192.0.2.2
}

test_slow_sa() {
	ctl sa only a 1
	ctl sa delay 700
	judges warning:sa-slow:ib0 observe 192.0.2.2
}

test_lossy_sa() {
	ctl sa only a 1 attr 0x35 method 1
	ctl sa drop 20
	judges warning:sa-lossy:ib0 observe 192.0.2.2
}

test_silent_sa() {
	ctl sa only a 1
	ctl sa drop 100
	judges fault:sa-silent:ib0 0
}

test_hardened_sa_is_named_and_passes() {
	breaking hardened a 1 32
	judges '' observe 192.0.2.2
	notes note:sa-drops:ib0
	contains "$ANSWER" "withholds the subnet's size, NodeRecords, tables of ATS records"
}

test_record_that_cannot_be_read_back() {
	peer delete gid "$(gid_of a)"
	judges fault:ats-lost:ib0 observe 192.0.2.2
	param ats_publish 0
	judges '' observe 192.0.2.2
}

test_ports_beyond_the_minute_are_named() {
	local name

	for name in 1 2 3 4; do
		ctl add hca "rail$name" 1
		give "rail$name" 1 a "ib$name"
		up a "ib$name"
	done
	ctl sa drop 100
	ask a qualify
	contains "$(findings warning)" warning:not-tried:ib4
	between "$TOOK_MS" 0 60000
}

test_ordinary_user_is_told_what_it_needs() {
	ANSWER=$(fails on a "${NOBODY[@]}" ibat -j qualify dev ib0 2>/dev/null)
	equal "$(findings fault)" 'fault:no-umad:ib0 fault:not-qualified:host'
}
