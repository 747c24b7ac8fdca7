# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The ibat command: what it accepts, what it prints, and who may do what.

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh

B_GID=fe80::2:c903:0:b00

setup() {
	host a 1 0x0002c90300000a00
	host b 1 0x0002c90300000b00
	# With QoS, the cache lists each service ID that was asked for.
	sm_start sm --lmc 1 -Q
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 2001:db8::2/64 fe80::2/64
	published a b
}

# complains STATUS TEXT COMMAND...: on a, with one line on stderr and nothing else.
complains() {
	local output STATUS=0

	output=$(on a "${@:3}" 2>/tmp/stderr) || STATUS=$?
	equal "$STATUS $output" "$1 "
	output=$(</tmp/stderr)
	contains "$output" "$2"
	lacks "$output" $'\n'
}

occurrences() { grep -o "$1" <<<"$ANSWER" | wc -l; }

test_gids_are_taken_in_every_form() {
	local gid

	for gid in $B_GID "${B_GID^^}" fe80:0000:0000:0000:0002:c903:0000:0b00 \
		"$(hwaddr_of b ib0)" 0x0002c90300000b00 0X2C90300000B00; do
		answers a reverse "$gid"
		has gid=$B_GID 'addrs=["192.0.2.2","2001:db8::2"]'
	done
}

test_path_takes_a_guid_or_an_ipoib_address_without_the_word_gid() {
	local gid

	for gid in 0x0002c90300000b00 "$(hwaddr_of b ib0)"; do
		answers a path "$gid"
		has gid=$B_GID "dlid=$(lid_of b)"
	done
}

test_keywords_are_taken_in_any_case_and_order() {
	answers a RESOLVE Dev ib0 2001:DB8:0::2 VIA ATS
	has dst=2001:db8::2 dgid=$B_GID via=ats
	answers a resolve fe80::2%ib0
	has dst=fe80::2 dgid=$B_GID
}

test_host_names_are_looked_up() {
	printf '192.0.2.2 beta\n2001:db8::2 beta\n' >/etc/hosts
	answers a resolve beta from 192.0.2.1
	has name=beta dst=192.0.2.2 dgid=$B_GID
	answers a resolve beta from 2001:db8::1
	has dst=2001:db8::2
	rm /etc/hosts
}

test_numbers_are_hex_or_decimal() {
	answers a cache flush
	answers a path 192.0.2.2 tcp-port 010
	has cached=false
	answers a path 192.0.2.2 service-id 0x106000A
	has cached=true
	answers a cache show
	has service_id=0x000000000106000a
}

test_path_is_the_one_that_saquery_prints() {
	local record

	answers a path 192.0.2.2 fresh mtu 2000
	record=$(saquery -C a --sgid-to-dgid "$(gid_of a)-$B_GID" | tr -s . | tr -d '\t')
	contains "$record" "dlid.$(field dlid)"$'\n'"slid.$(field slid)"
	contains "$record" "$(printf 'mtu.0x%X\nrate.0x%X\npkt_life.0x%X' \
		$((0x80 | $(field mtu_code))) $((0x80 | $(field rate_code))) \
		$((0x80 | $(field packet_life))))"
	has mtu=4096 rate=40 sl=0 cached=false stale=false
}

test_count_gives_one_object_for_each_path() {
	answers a path gid $B_GID count 2
	equal "$(occurrences '"dlid"')" 2
	contains "$ANSWER" "\"dlid\":$(($(lid_of b) + 1)),"
}

test_mac_leads_back_to_the_gid() {
	answers a resolve 192.0.2.2
	answers a mac $B_GID
	has gid=$B_GID mac=02:02:c9:00:0b:00 rule=vendor
	answers a path mac 02:02:C9:00:0B:00
	has dgid=$B_GID "dlid=$(lid_of b)"
}

test_verify_has_three_verdicts() {
	answers a verify 192.0.2.2 $B_GID
	has verdict=match
	refuses peer-mismatch a verify 192.0.2.2 fe80::1
	has verdict=mismatch gid=fe80::1 dgid=$B_GID
	refuses no-arp-reply a verify 192.0.2.9 $B_GID timeout 100
	has verdict=unknown
}

test_tables_are_aligned() {
	equal "$(on a ibat resolve 192.0.2.2 2001:db8::2 via ats)" "\
DST          SRC          DEV  IBDEV  PORT  PKEY    DGID                VIA
192.0.2.2    192.0.2.1    ib0  a      1     0xffff  $B_GID  ats
2001:db8::2  2001:db8::1  ib0  a      1     0xffff  $B_GID  ats"
	equal "$(on a ibat reverse $B_GID)" "\
GID                 ADDR
$B_GID  192.0.2.2
$B_GID  2001:db8::2"
}

test_local_and_interfaces_describe_the_port() {
	answers b local
	has addr=192.0.2.2 dev=ib0 ibdev=b port=1 pkey=65535 gid=$B_GID published=true
	contains "$ANSWER" '"unpublished":"link-local"'
	answers b interfaces
	has dev=ib0 gid=$B_GID "lid=$(lid_of b)" "sm_lid=$(lid_of sm)"
}

test_cache_takes_a_gid_or_an_address() {
	local peer

	answers a cache flush
	answers a path 192.0.2.1
	for peer in $B_GID 192.0.2.2 2001:db8::2 fe80::2%ib0; do
		answers a path 192.0.2.2
		answers a cache show "$peer"
		equal "$(occurrences dgid) $(field dgid)" "1 $B_GID"
		answers a cache flush "$peer"
		has flushed=1
	done
	answers a cache show
	has "dgid=$(gid_of a)"
}

test_stats_come_in_prometheus_format() {
	local text

	text=$(ibat stats prometheus)
	contains "$text" $'# TYPE ib_at_pending gauge\nib_at_pending 0\n'
	contains "$text" '# TYPE ib_at_path_entries gauge'
	contains "$text" $'_total counter\nib_at_requests_total '"$(counter requests)"$'\n'
}

test_failures_and_hand_backs_are_exported_only_with_labels() {
	local text

	refuses no-route a resolve 198.51.100.1
	text=$(ibat stats prometheus)
	contains "$text" "ib_at_failures_total{reason=\"no-route\"} $(counter failed_no_route)"$'\n'
	contains "$text" 'ib_at_service_handbacks_total{reason="memory"} 0'
	lacks "$text" ib_at_failed_
	lacks "$text" ib_at_service_back_
}

test_every_command_has_help() {
	local command help

	for command in resolve path reverse verify mac local interfaces cache stats failures monitor \
		doctor; do
		help=$(ibat "$command" help)
		contains "$help" "Usage: ibat [-j] $command"
		equal "$(ibat help "$command")" "$help"
		equal "$(ibat "$command" -h)" "$help"
		equal "$(ibat "$command" 192.0.2.2 dev ib0 --help)" "$help"
	done
	for help in help -h --help; do
		contains "$(ibat $help)" 'Exit status'
	done
}

test_version_is_printed() {
	[[ $(ibat --version) =~ ^ibat\ [0-9]+\.[0-9] ]]
	prints "$(ibat --version)" ibat -V
}

test_wrong_usage_gives_one_line_and_status_2() {
	local text words

	while IFS='|' read -r text words; do
		# shellcheck disable=SC2086
		complains 2 "$text" ibat $words
		# shellcheck disable=SC2086
		gives reason=usage a $words
	done <<-EOF
		unknown command|frobnicate
		unknown option|resolve -x 192.0.2.2
		an IP address is needed|resolve
		not an IP address|resolve 192.0.2.256
		not an IP address|resolve 10.2
		not an IP address|resolve 192.0.2.2/24
		takes a scope|resolve 2001:db8::2%ib0
		not a GID|reverse 192.0.2.2
		not a GID|reverse 0x10000000000000000
		not a MAC|path mac 02:02:c9:00:0b
		needs a value|resolve 192.0.2.2 dev
		from 0 to 255|resolve 192.0.2.2 tos 256
		from 1 to|resolve 192.0.2.2 timeout -1
		arp or ats|resolve 192.0.2.2 via dns
		given twice|resolve 192.0.2.2 tos 4 tos 8
		does not apply|resolve 192.0.2.2 no-stale
		not both|path 192.0.2.2 tcp-port 1 service-id 1
		one IP address and one GID|verify 192.0.2.2
		unexpected argument|local 192.0.2.2
		not an IP address|doctor 192.0.2.256
		needs a peer|doctor from 192.0.2.1
		does not apply|doctor 192.0.2.2 via ats
	EOF
}

test_unknown_interface_is_named() {
	complains 1 'no interface "ib9"' ibat resolve 192.0.2.2 dev ib9
	complains 1 'no interface "ib9"' ibat resolve fe80::2%ib9
}

test_control_characters_do_not_reach_the_terminal() {
	complains 1 'no interface "?[1m??é"' ibat resolve 192.0.2.2 dev $'\e[1m\n\x9b\xc3\xa9'
	ip -n a link add link ib0 name $'q"\e' type ipoib pkey 0xffff
	answers a interfaces
	contains "$ANSWER" '"dev":"q\"\u001b"'
	contains "$(on a ibat interfaces)" 'q"?'
	ip -n a link del $'q"\e'
}

test_json_is_utf8_in_any_locale() {
	local locale

	# Two good characters; a C1 control, a surrogate, U+110000 and half a character.
	for locale in C C.UTF-8 de_DE.ISO-8859-1; do
		LC_ALL=$locale ask a resolve 192.0.2.2 \
			dev $'é\xf0\x9f\x90\xa7 \xc2\x9b \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82'
		contains "$ANSWER" $'é\xf0\x9f\x90\xa7 ?? ??? ???? ??\\"'
	done
}

test_failed_items_leave_the_others_in_order() {
	ask a resolve 192.0.2.9 192.0.2.2 bad..name 198.51.100.1 2001:db8::2 timeout 500
	equal "$STATUS" 1
	equal "$(grep -oE '"(dst|via|reason)":"[^"]*' <<<"$ANSWER" | cut -d'"' -f4 | xargs)" \
		'192.0.2.9 no-arp-reply 192.0.2.2 arp bad..name unknown-host 198.51.100.1 no-route 2001:db8::2 arp'
	equal "$(wc -l </tmp/stderr)" 3
	contains "$(</tmp/stderr)" 'ibat: 192.0.2.9: no ARP reply on ib0'
	answers a failures
	contains "$ANSWER" '"dst":"198.51.100.1"'
}

test_more_targets_than_one_request_holds() {
	# shellcheck disable=SC2046
	equal "$(on a ibat resolve $(yes 192.0.2.2 | head -n 4100) | grep -c $B_GID)" 4100
}

test_unprivileged_user_may_look_up_but_not_flush() {
	# shellcheck disable=SC2046
	equal "$(on a "${NOBODY[@]}" ibat path $(yes 192.0.2.1 | head -n 600) | grep -c ib0)" 600
	complains 1 CAP_NET_ADMIN "${NOBODY[@]}" ibat cache flush
}

test_root_of_a_container_is_an_unprivileged_user() {
	# shellcheck disable=SC2046
	equal "$(on a setpriv --bounding-set -net_admin ibat resolve $(yes 192.0.2.2 | head -n 300) |
		grep -c $B_GID)" 300
}

test_unprivileged_user_is_rate_limited() {
	local before

	sleep 2
	before=$(counter failed_user_limit)
	ANSWER=$(on a "${NOBODY[@]}" ibat -j path gid fe80::1:{1..300} timeout 1 2>/dev/null) || true
	equal $(($(counter failed_user_limit) - before)) 44
	equal "$(occurrences user-limit) $(occurrences '"gid"')" '0 300'
	sleep 2
	contains "$(on a "${NOBODY[@]}" ibat path 192.0.2.2 fresh)" $B_GID
}

test_namespace_sees_nothing_of_another() {
	local command

	namespace empty
	monitor_start empty
	monitor_start a
	ip -n a address add 192.0.2.7/24 dev ib0
	answers a path 192.0.2.2
	refuses no-route a resolve 198.51.100.1
	eventually 5 events_are a 192.0.2.7 added:a/1
	monitor_stop
	equal "$(</tmp/events.empty)" $'[\n]'
	for command in local interfaces failures 'cache show'; do
		# shellcheck disable=SC2086
		answers empty $command
		equal "$ANSWER" '[]'
	done
	answers empty cache flush
	has flushed=0
	answers a cache show $B_GID
	has dgid=$B_GID
}

test_killed_ibat_leaves_nothing_pending() {
	local signal

	for signal in TERM KILL; do
		nsenter --net=/run/netns/a ibat resolve 192.0.2.{100..109} timeout 600000 &
		eventually 5 pending_is 10
		kill -$signal $!
		eventually 5 pending_is 0
	done
}

test_missing_module_is_named() {
	monitor_start a
	rmmod ib_at
	fails wait "${MONITORS[0]}"
	contains "$(</tmp/events.a)" 'module was unloaded'
	complains 1 'module is not loaded' ibat resolve 192.0.2.2
}
