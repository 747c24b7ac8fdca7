# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Malformed netlink messages and SA replies, and input past each limit.
#
#   a --- switch --- b

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh

# From uapi/ib_at_netlink.h. A target is a nest.
RESOLVE=1 PATH_GET=2 REVERSE=3 VERIFY=4 MAC_GET=5 CACHE_FLUSH=10 OWNER_GET=13
TARGET=0x8001 DST=3 SRC=5 DGID=6 MAC=8 IFINDEX=9 VIA=12 TIMEOUT_MS=13 SERVICE_ID=14 QOS_CLASS=15
SGID=7 MTU=17 NUM_PATHS=18 FRESH=19 PKEY=23 DLID=29
E2BIG=7 EINVAL=22 ERANGE=34 EOPNOTSUPP=95

B_IP=c0000202
B_GID=fe800000000000000002c90300000b00

setup() {
	host a
	host b 1 0x0002c90300000b00
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	published a b
}

# attr TYPE [HEX]
attr() {
	local size=$((${#2} / 2 + 4)) padding=000000

	printf '%02x%02x%02x%02x%s' $((size & 255)) $((size >> 8)) $(($1 & 255)) $(($1 >> 8)) \
		"$2${padding:0:(-size & 3) * 2}"
}

target() { attr $TARGET "$(attr "$@")"; }

# gets ERRNO REPLIES do|dump COMMAND ATTRIBUTES [COPIES]: sets WORDS.
gets() {
	local error replies

	read -r error replies WORDS < <(on a raw_netlink ask "${@:3}")
	equal "$error $replies" "$1 $2"
}

test_well_formed_messages_are_answered() {
	gets 0 1 dump $RESOLVE "$(target $DST $B_IP)"
	gets 0 3 dump $PATH_GET "$(target $DGID $B_GID)" 3
	gets 0 1 'do' $MAC_GET "$(attr $DGID $B_GID)"
}

test_missing_attributes_are_rejected() {
	gets $EINVAL 0 dump $RESOLVE ''
	contains "$WORDS" 'takes 1 to 4096 targets'
	gets $EINVAL 0 dump $RESOLVE "$(attr $TARGET '')"
	gets $EINVAL 0 dump $VERIFY "$(target $DST $B_IP)"
	gets $EINVAL 0 dump $REVERSE "$(target $DST $B_IP)"
	contains "$WORDS" 'does not suit the command'
	gets $EINVAL 0 'do' $MAC_GET ''
}

test_short_and_long_attributes_are_rejected() {
	local good

	good=$(target $DST $B_IP)
	gets $ERANGE 0 dump $RESOLVE "$(target $DST c00002)"
	gets $ERANGE 0 dump $RESOLVE "$(target $DST ${B_GID}00)"
	gets $EINVAL 0 dump $RESOLVE "$(target $DST ${B_IP}00)"
	contains "$WORDS" 'has 4 or 16 bytes'
	gets $EINVAL 0 dump $RESOLVE "$good$(attr $SRC $B_IP$B_IP)"
	gets $EINVAL 0 dump $RESOLVE "$good$(attr $IFINDEX 01)"
	gets $ERANGE 0 dump $PATH_GET "$(target $DGID "${B_GID:2}")"
	gets $ERANGE 0 dump $PATH_GET "$(target $DGID ${B_GID}00)"
	gets $ERANGE 0 dump $PATH_GET "$(target $MAC 0002c900)"
	gets $ERANGE 0 'do' $MAC_GET "$(attr $DGID $B_IP)"
	gets $ERANGE 0 'do' $CACHE_FLUSH "$(attr $DGID $B_IP)"
	gets $EINVAL 0 dump $RESOLVE "$good${good:0:16}"
}

test_unknown_and_contradictory_attributes_are_rejected() {
	local good

	good=$(target $DST $B_IP)
	gets $EINVAL 0 dump $RESOLVE "$good$(attr 200 00)"
	gets $ERANGE 0 dump $RESOLVE "$good$(attr $VIA 03)"
	gets $ERANGE 0 dump $PATH_GET "$good$(attr $MTU 06)"
	gets $ERANGE 0 dump $PATH_GET "$good$(attr $NUM_PATHS 80)"
	gets $EINVAL 0 dump $PATH_GET "$(attr $TARGET "$(attr $DST $B_IP)$(attr $DGID $B_GID)")"
	gets $EOPNOTSUPP 0 'do' $RESOLVE "$good"
	gets $EOPNOTSUPP 0 dump 99 ''
}

test_lid_is_unicast_and_only_for_its_owner() {
	gets 0 2 dump $OWNER_GET "$(target $DLID ffbf)$(target $DST $B_IP)"
	gets $EINVAL 0 dump $OWNER_GET "$(target $DLID 0000)"
	gets $EINVAL 0 dump $OWNER_GET "$(target $DLID 00c0)"
	gets $EINVAL 0 dump $OWNER_GET "$(target $DGID $B_GID)"
	gets $EINVAL 0 dump $OWNER_GET "$(attr $TARGET "$(attr $DST $B_IP)$(attr $DLID 0100)")"
	gets $EINVAL 0 dump $PATH_GET "$(target $DLID 0100)"
	gets $ERANGE 0 dump $OWNER_GET "$(target $DLID 0100)$(attr $SGID $B_IP)"
}

test_bad_target_keeps_the_others_from_starting() {
	rises requests 0 gets $EINVAL 0 dump $RESOLVE "$(target $DST c0000263)$(target $DGID $B_GID)"
	pending_is 0
}

test_mutated_messages_are_answered_or_refused() {
	local options both message taken refused

	options=$(attr $SRC c0000201)$(attr $SERVICE_ID 0100000000000000)$(attr $QOS_CLASS 0100)
	options+=$(attr $NUM_PATHS 02)$(attr $FRESH '')
	both=$(attr $TARGET "$(attr $DST $B_IP)$(attr $DGID $B_GID)")
	for message in "dump $RESOLVE $(target $DST $B_IP)$options" "dump $VERIFY $both" \
		"dump $PATH_GET $(target $DGID $B_GID)$(target $MAC 0002c9000b00)$options" \
		"dump $OWNER_GET $(target $DLID 0100)$(attr $SGID $B_GID)$(attr $PKEY ffff)" \
		"dump $REVERSE $(target $DGID $B_GID)" "do $MAC_GET $(attr $DGID $B_GID)"; do
		# shellcheck disable=SC2086
		read -r taken refused < <(on a raw_netlink mutate $message 300)
		between "$taken" 20 280
		equal $((taken + refused)) 300
	done
	pending_is 0
}

test_no_system_call_waits_for_the_answer() {
	local cancelled

	cancelled=$(counter cancelled)
	on a raw_netlink leave dump $RESOLVE "$(target $DST c0000263)$(attr $TIMEOUT_MS 30750000)"
	eventually 5 pending_is 0
	equal "$(counter cancelled)" $((cancelled + 1))
}

test_too_many_targets_are_refused() {
	local self requests

	self=$(target $DST c0000201)
	gets 0 4096 dump $RESOLVE "$self" 4096
	requests=$(counter requests)
	gets $E2BIG 0 dump $RESOLVE "$self" 4097
	contains "$(on a "${NOBODY[@]}" raw_netlink ask dump $RESOLVE "$self" 257)" "$E2BIG 0 "
	equal "$(counter requests)" "$requests"
}

test_ats_cache_is_bounded() {
	ulp a run way=reverse dgid=fe80::9:0 peers=4200 count=4200 timeout=600000
	has failed=4200 error=-ENXIO
	equal "$(counter ats_entries)" 4096
}

test_only_the_latest_failures_are_kept() {
	ulp a run dst=203.0.113.1
	ulp a run dst=198.51.100.1 count=256
	answers a failures each
	equal "$(grep -o 198.51.100.1 <<<"$ANSWER" | wc -l)" 256
	lacks "$ANSWER" 203.0.113.1
}

test_refusals_do_not_flood_the_log() {
	local i

	dmesg -c >/dev/null
	for ((i = 0; i < 50; i++)); do
		fails param sa_window 0 2>/dev/null
	done
	between "$(dmesg | grep -c 'sa_window must be')" 1 10
}

test_corrupt_replies_end_each_request_once() {
	local i

	ctl sa only a 1
	ctl sa corrupt 100
	ulp a run way=gid dgid=fe80::2:c903:0:b00 tclass=1 tclasses=250 count=250 timeout=30000
	has callbacks=250
	for ((i = 0; i < 20; i++)); do
		answers a cache flush
		ulp a run way=reverse dgid=fe80::2:c903:0:b00
		has callbacks=1
		ctl event a 1 reregister
		sleep 0.2
	done
	between "$(counter failed_bad_reply)" 1 600
	pending_is 0

	ctl sa clear
	ctl event a 1 reregister
	eventually 30 gives 'addrs=["192.0.2.1"]' b reverse "$(gid_of a)"
	answers a path 192.0.2.2 fresh
	has "dlid=$(lid_of b)"
}

test_a_refused_record_is_reported_and_written_later() {
	published a
	ctl sa only a 1 attr 0x31 method 0x02
	ctl sa refuse 1000
	ip -n a address add 192.0.2.7/24 dev ib0
	eventually 10 unpublished a 192.0.2.7 refused

	# The slot's next address does not inherit the refusal.
	ctl sa drop 100
	ctl sa refuse 0
	ip -n a address delete 192.0.2.7/24 dev ib0
	ip -n a address add 192.0.2.8/24 dev ib0
	sleep 1
	unpublished a 192.0.2.8 pending
	ctl sa clear
	eventually 20 gives 'addrs=["192.0.2.1","192.0.2.8"]' b reverse "$(gid_of a)"
}
