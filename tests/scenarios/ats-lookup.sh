# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reading ATS, and sharing it with other stacks, on a subnet whose prefix is not
# the default. The foreign hosts are management-only ports.

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh

A=fec0::2:c903:0:a00
B=fec0::2:c903:0:b00
FOREIGN=fec0::2:c904:0

setup() {
	sm_conf opensm <<<'subnet_prefix 0xfec0000000000000'
	sm_conf partitions <<-EOF
		Default=0x7fff, ipoib: ALL=full;
		Storage=0x0123: ALL=full;
	EOF
	host a 1 0x0002c90300000a00
	host b 1 0x0002c90300000b00
	ctl add hca peer 1
	ctl add ports 8
	sm_start
	up a ib0 192.0.2.1/24 192.0.2.11/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 2001:db8::2/64
	published a b
}

test_windows_reads_every_address() {
	equal "$(peer read style windows ip 192.0.2.11)" "1 $A 192.0.2.11 0xffff"
	equal "$(peer read style windows ip 2001:db8::1)" "2 $A 2001:db8::1 0xffff"
	equal "$(peer read style windows gid $A | cut -d' ' -f3 | xargs)" \
		'192.0.2.1 192.0.2.11 2001:db8::1'
}

reads_the_main_address() {
	equal "$(peer read style "$1" ip 192.0.2.1)" "0 $A 192.0.2.1 0xffff"
	equal "$(peer read style "$1" gid $A)" "0 $A 192.0.2.1 0xffff"
	prints '' peer read style "$1" ip 192.0.2.11
}

test_illumos_reads_the_main_address() {
	reads_the_main_address illumos
}

test_openib_reads_the_main_address() {
	reads_the_main_address openib
}

# we_read STYLE N [KEY VALUE]...: as written for foreign port N.
we_read() {
	peer write style "$1" gid "$FOREIGN:$2" ip "192.0.2.10$2" "${@:3}"
	answers b path "192.0.2.10$2" via ats
	has "dgid=$FOREIGN:$2"
	answers b reverse "$FOREIGN:$2"
	addrs_are "192.0.2.10$2"
}

test_we_read_windows_records_under_the_default_prefix() {
	we_read windows 1
	equal "$(peer read ip 192.0.2.101)" '0 fe80::2:c904:0:1 192.0.2.101 0xffff'
}

test_we_read_illumos_records_with_a_key() {
	we_read illumos 2
}

test_we_read_openib_records_with_a_host_name_and_another_id() {
	we_read openib 3 slot 256
}

test_we_read_records_of_a_limited_member() {
	we_read plain 4 pkey 0x7fff
}

test_reverse_sorts_by_slot_and_drops_what_is_no_address() {
	local gid=$FOREIGN:5

	peer write gid $gid slot 200 ip 2001:db8::55
	peer write gid $gid slot 0 ip 192.0.2.55
	peer write gid $gid slot 1 ip 0.0.0.0
	peer write gid $gid slot 2 ip 224.0.0.1
	peer write gid $gid slot 3 ip 192.0.2.55
	peer write gid $gid slot 4 ip 192.0.2.56 name 'Another service'
	peer write gid $gid slot 5 ip 192.0.2.57 pkey 0x8123
	peer write gid $gid slot 6 ip 192.0.2.58
	answers b reverse $gid
	addrs_are 192.0.2.55 192.0.2.58 2001:db8::55
}

test_no_record_is_a_prompt_answer() {
	refuses no-record b reverse $FOREIGN:8
	has stage=ats
	between "$TOOK_MS" 0 500
	refuses no-record b resolve 192.0.2.200 via ats
	between "$TOOK_MS" 0 500
}

test_reverse_is_merged() {
	local gids=()

	while ((${#gids[@]} < 100)); do
		gids+=("$A")
	done
	sa_reset
	ctl sa delay 100
	equal "$(on b ibat -j reverse "${gids[@]}" | grep -o 192.0.2.11 | wc -l)" 100
	equal "$(ats_queries b)" 1
}

test_reverse_is_cached_for_five_seconds() {
	peer write gid $FOREIGN:6 ip 192.0.2.60
	sa_reset
	answers b reverse $FOREIGN:6
	peer write gid $FOREIGN:6 ip 192.0.2.61
	sleep 3
	answers b reverse $FOREIGN:6
	addrs_are 192.0.2.60
	equal "$(ats_queries b)" 1
	sleep 3
	answers b reverse $FOREIGN:6
	addrs_are 192.0.2.61
	equal "$(ats_queries b)" 2
}

test_an_expired_answer_is_not_served_while_the_sa_is_silent() {
	answers b reverse $A
	sleep 6
	ctl sa drop 100
	refuses sa-silent b reverse $A timeout 3000
}

test_of_two_claims_the_living_port_wins() {
	peer write gid $FOREIGN:6 ip 192.0.2.1
	ctl del port6
	sleep 6
	equal "$(peer read ip 192.0.2.1 | wc -l)" 2
	answers b resolve 192.0.2.1 via ats
	has dgid=$A
}

test_two_living_claims_are_ambiguous() {
	peer write gid $FOREIGN:7 ip 192.0.2.2
	refuses ambiguous a resolve 192.0.2.2 via ats
	answers a verify 192.0.2.2 $B via ats
}

test_a_silent_sa_does_not_decide_between_claims() {
	ctl sa only a 1 attr 0x35
	ctl sa drop 100
	refuses sa-silent a resolve 192.0.2.2 via ats timeout 1000
}

test_more_than_eight_claims_are_ambiguous_unprobed() {
	local gid

	for gid in $FOREIGN:{1..5} $FOREIGN:7 $FOREIGN:8 "$(gid_of peer)" "$(gid_of sm)"; do
		peer write gid "$gid" ip 192.0.2.70 slot 70
	done
	sa_reset
	refuses ambiguous a resolve 192.0.2.70 via ats
	equal "$(path_queries a)" 0
}

test_reverse_keeps_the_256_lowest_slots() {
	local gid

	gid=$(gid_of peer)
	peer write gid "$gid" ip 2001:db8:5::256:1 slot 256
	peer write gid "$gid" ip 2001:db8:5::1:0 count 256 step 1
	peer write gid "$gid" ip 2001:db8:5::257:1 slot 257
	answers a reverse "$gid"
	equal "$(field addrs | tr , '\n' | wc -l)" 256
	contains "$ANSWER" '::1:ff"]'
}

test_a_reply_of_more_than_4096_records_is_refused() {
	peer write gid $FOREIGN:8 ip 192.0.2.80 count 4096
	answers b resolve 192.0.2.80 via ats
	has dgid=$FOREIGN:8
	peer write gid $FOREIGN:8 ip 192.0.2.80 slot 4096
	sleep 6
	refuses reply-too-large b reverse $FOREIGN:8
}
