# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What an operator sees while things go wrong: events, failures, metrics and fresh answers.
#
#   a, b and c --- switch

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh

TIME='20[0-9-]{8}T[0-9:]{8}\.[0-9]{3}\+00:00'

setup() {
	qos_policy
	host a
	host b
	host c
	sm_start sm -Q
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	up c ib0 192.0.2.3/24
	published a b c
}

# It blocks its signals once it has subscribed.
listening() { grep -q 'SigBlk:.*4002$' "/proc/$1/status"; }

# watch HOST FILE [OPTION...]: "ibat monitor", until monitor_stop or the end of the test.
watch() {
	nsenter "--net=/run/netns/$1" ibat monitor "${@:3}" >"/tmp/$2" 2>&1 &
	MONITORS+=($!)
	trap 'kill "${MONITORS[@]}" 2>/dev/null || true' EXIT
	eventually 5 listening $!
}

# shows FILE PATTERN: a line with its time.
shows() { eventually 30 grep -qE "^$TIME $2\$" "/tmp/$1"; }

# metric NAME: its value on a.
metric() { on a ibat stats prometheus | sed -n "s/^ib_at_$1 //p"; }

test_monitor_shows_ports_only_on_request() {
	watch c plain
	watch c ports ports
	ctl link c 1 down
	shows ports 'port-down ibdev c port 1'
	ctl link c 1 up
	shows ports "port-up ibdev c port 1 lid $(lid_of c) sm_lid $(lid_of sm)"
	ctl add hca extra 1
	shows ports 'port-added ibdev extra port 1'
	shows ports 'port-up ibdev extra .*'
	ctl del extra
	shows ports 'port-removed ibdev extra port 1.*'
	ip -n c address add 192.0.2.30/24 dev ib0
	eventually 5 grep -q 192.0.2.30 /tmp/plain
	monitor_stop
	shows plain "added   192.0.2.30 dev ib0 ibdev c port 1 pkey 0xffff gid $(gid_of c)"
	equal "$(wc -l </tmp/plain)" 1
	lacks "$(</tmp/ports)" 192.0.2.30
	eventually 30 has_carrier c ib0
}

# The request is in a namespace with no interface, so that only its port can wake it.
test_ports_event_reaches_every_namespace_and_a_later_failure_only_its_own() {
	namespace late
	watch late late ports failures
	watch b bystander ports failures
	ctl sa only c 1 attr 0x35
	ctl sa drop 100
	ulp late start way=gid "sgid=$(gid_of c)" "dgid=$(gid_of b)" fresh=1
	ctl link c 1 down
	ulp late finish
	ctl sa clear
	ctl link c 1 up
	shows late 'port-up ibdev c port 1 .*'
	shows bystander 'port-up ibdev c port 1 .*'
	equal "$(cut -d' ' -f2 /tmp/late | xargs)" 'port-down failure port-up'
	equal "$(cut -d' ' -f2 /tmp/bystander | xargs)" 'port-down port-up'
	monitor_stop
	ip netns delete late
	eventually 30 has_carrier c ib0
}

test_monitor_shows_the_sas_silence_and_return() {
	watch a sa sa
	ctl sa only a 1
	ctl sa drop 100
	refuses sa-silent a path gid "$(gid_of b)" fresh timeout 5000
	shows sa 'sa-silent ibdev a port 1 .* sa_silence_ms [0-9]{4}'
	between "$(metric 'port_sa_silence_seconds{device="a",port="1"}' | cut -d. -f1)" 4 60
	equal "$(metric 'port_sa_silence_seconds{device="b",port="1"}')" 0
	ctl sa clear
	answers a path gid "$(gid_of b)" fresh
	shows sa 'sa-back ibdev a port 1 .* sa_silence_ms [0-9]{4,}'
	equal "$(wc -l </tmp/sa)" 2
	equal "$(metric 'port_sa_outages_total{device="a",port="1"}')" 1
	positive "$(metric 'port_sa_resends_total{device="a",port="1"}')"
}

test_monitor_shows_a_new_sm_and_a_path_that_changed_or_is_lost() {
	local old

	old=$(lid_of c)
	answers a path 192.0.2.2 192.0.2.3
	watch a all all
	watch b other paths failures
	move_lid c 77 -Q
	shows all "sm-changed ibdev a port 1 lid $(lid_of a) sm_lid $(lid_of sm)"
	shows all 'port-changed ibdev c port 1 lid 77 .*'
	answers a path gid "$(gid_of b)" "$(gid_of c)" fresh
	shows all "path-changed ibdev a port 1 pkey 0xffff dgid $(gid_of c) dlid $old -> 77"
	ctl link c 1 down
	eventually 30 gives reason=no-path a path gid "$(gid_of c)" fresh
	shows all "path-lost ibdev a port 1 pkey 0xffff dgid $(gid_of c)"
	shows all "failure asker ibat dst $(gid_of c) ip 192.0.2.3 reason no-path: the SA knows\
 no path on ib0"
	equal "$(grep -c ' path-' /tmp/all)" 2
	equal "$(</tmp/other)" ''
	ctl link c 1 up
	eventually 30 port_active c
	eventually 30 has_carrier c ib0
}

test_monitor_gives_json_lines() {
	watch a lines addresses failures lines
	ip -n a address add 192.0.2.10/24 dev ib0
	eventually 5 grep -q added /tmp/lines
	ulp a run dst=203.0.113.7
	eventually 5 grep -q failure /tmp/lines
	monitor_stop
	equal "$(grep -cE "^\{\"event\":.*\"time\":\"$TIME\".*\}\$" /tmp/lines) $(wc -l </tmp/lines)" '2 2'
	ANSWER=$(tail -n 1 /tmp/lines)
	has event=failure asker=ib_at_ulp dst=203.0.113.7 reason=no-route
}

test_failure_says_who_asked_and_when() {
	local before=$EPOCHSECONDS time

	refuses no-route b resolve 203.0.113.1
	TZ=UTC-2 answers b failures each
	has asker=ibat dst=203.0.113.1
	lacks "$ANSWER" count
	time=$(field time)
	equal "${time:23}" +02:00
	time=${time:0:19}
	between $(($(date -d "${time/T/ }" +%s) - 7200)) "$before" "$EPOCHSECONDS"
}

test_noisy_caller_hides_nothing() {
	ulp b run dst=203.0.113.2 count=300
	answers b failures group peer 203.0.113.2
	has asker=ib_at_ulp count=300
	ulp b run way=gid dgid=ff12::1 peers=600 count=600
	answers b failures group reason no-route
	has asker=ibat dst=203.0.113.1 count=1
	[[ $(on b ibat failures peer 203.0.113.1) =~ $TIME\ +[0-9]+\ +1\ +ibat\ +203.0.113.1 ]]
	answers b failures peer 203.0.113.1
	has asker=ibat count=1
	prints '[]' on b ibat -j failures each peer 203.0.113.1
}

test_askers_beyond_the_limit_push_out_the_quietest() {
	local i

	for i in {1..33}; do
		ln -s /usr/bin/ibat "/tmp/asker$i"
		fails on c "/tmp/asker$i" resolve 203.0.113.1 2>/dev/null
		sleep 0.02
	done
	answers c failures group
	equal "$(grep -o '"asker[0-9]\+' <<<"$ANSWER" | tr -d '"' | xargs)" "$(echo asker{2..33})"
}

test_failures_are_filtered_by_age_reason_and_peer() {
	refuses no-route a resolve 203.0.113.9
	sleep 100
	answers a resolve 192.0.2.2
	refuses no-pkey a path gid "$(gid_of b)" pkey 0x8099
	answers a failures since 1m
	equal "$(grep -o '"reason":"[a-z-]*' <<<"$ANSWER")" '"reason":"no-pkey'
	answers a failures since 2MIN reason No_Route
	has dst=203.0.113.9
	lacks "$ANSWER" no-pkey
	answers a failures since 2m peer 192.0.2.2
	has "dst=$(gid_of b)" reason=no-pkey
	ask a failures reason no-rout
	equal "$STATUS $(</tmp/stderr)" '2 ibat: no reason is named "no-rout"; the nearest is "no-route"'
	ask a failures since 10
	contains "$STATUS $(</tmp/stderr)" '2 ibat: since takes a time with its unit'
}

test_histograms_count_round_trips() {
	local sa='port_sa_round_trip_seconds' at='device="a",port="1"' quick all probes

	answers a path 192.0.2.2
	quick=$(metric "${sa}_bucket{$at,le=\"0.065536\"}")
	all=$(metric "${sa}_count{$at}")
	ctl sa only a 1 attr 0x35
	ctl sa delay 100
	answers a path gid "$(gid_of b)" fresh
	ctl sa clear
	equal "$(metric "${sa}_bucket{$at,le=\"0.065536\"}")" "$quick"
	equal "$(metric "${sa}_count{$at}")" $((all + 1))
	probes=$(metric "port_probe_round_trip_seconds_count{$at}")
	sleep 1
	answers a path 192.0.2.2
	equal "$(metric "port_probe_round_trip_seconds_count{$at}")" $((probes + 1))
	equal "$(metric 'failures_total{reason="no-route"}')" "$(counter failed_no_route)"
	equal "$(metric "addresses{$at,state=\"published\"}")" 2
}

test_fresh_covers_the_neighbour_entry_and_ats() {
	ip -n b address add 192.0.2.100/24 dev ib0
	published b
	answers a path 192.0.2.100
	answers a resolve 192.0.2.100 via ats
	answers a reverse "$(gid_of c)"
	ip -n b address del 192.0.2.100/24 dev ib0
	ip -n c address add 192.0.2.100/24 dev ib0
	published c
	sleep 0.5
	gives "dgid=$(gid_of b)" a path 192.0.2.100
	gives "dgid=$(gid_of c)" a path 192.0.2.100 fresh
	gives "dgid=$(gid_of c)" a resolve 192.0.2.100 via ats fresh
	answers a reverse "$(gid_of c)" fresh
	has cached=false
	contains "$ANSWER" 192.0.2.100
}

test_unprivileged_fresh_leaves_the_neighbour_entry_alone() {
	ip -n c address del 192.0.2.100/24 dev ib0
	sleep 0.5
	ANSWER=$(on a "${NOBODY[@]}" ibat -j resolve 192.0.2.100 fresh)
	has "dgid=$(gid_of c)"
	refuses no-arp-reply a resolve 192.0.2.100 fresh timeout 500
}

test_silent_arp_costs_the_sa_one_query() {
	sa_reset
	refuses no-arp-reply a resolve 192.0.2.{200..219} timeout 8000
	equal "$(sa_queries a)" 1
}

test_peer_that_needs_the_sa_to_answer_arp_is_not_blamed() {
	host d
	sm_signal HUP
	up d ib0 192.0.2.4/24
	published d
	sm_signal STOP
	refuses sa-silent a path 192.0.2.4 timeout 5000
	has stage=sa
	sm_signal CONT
	answers a path 192.0.2.4
}
