# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# IP to GID, path, and GID back to IP, compared with what the rest of the stack says.
#
#   a (192.0.2.1) --- switch --- b (192.0.2.2 and 19 more addresses)

B_ADDRESSES=(192.0.2.2 192.0.2.{21..29} 2001:db8::2 2001:db8::{21..29})

setup() {
	local address

	host a
	host b
	sm_start
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0
	for address in "${B_ADDRESSES[@]}"; do
		[[ $address == *:* ]] && address+=/64 || address+=/24
		ip -n b address add "$address" dev ib0
	done
	published a b
}

# sa_field NAME: from the saquery output in RECORD.
sa_field() {
	[[ $RECORD =~ [[:space:]]$1\.+([^[:space:]]+) ]] || fail "no $1 in $RECORD"
	echo "${BASH_REMATCH[1]}"
}

test_gid_and_qpn_are_the_peers_hardware_address() {
	local hwaddr ip

	hwaddr=$(hwaddr_of b ib0)
	hwaddr=${hwaddr//:/}
	equal "${hwaddr:0:2}" 80
	for ip in 192.0.2. 2001:db8::; do
		answers a resolve "${ip}2"
		has "dst=${ip}2" "src=${ip}1" dev=ib0 ibdev=a port=1 pkey=65535 via=arp \
			"sgid=$(gid_of a)" "qpn=$((0x${hwaddr:2:6}))" connected_mode=true \
			"dgid=$(short_gid "$(sed 's/..../&:/g; s/:$//' <<<"${hwaddr:8}")")"
	done
}

test_every_path_field_is_what_saquery_prints() {
	local ip

	RECORD=$(saquery -C a --sgid-to-dgid "$(gid_of a)-$(gid_of b)")
	for ip in 192.0.2.2 2001:db8::2; do
		answers a path $ip
		has "dgid=$(sa_field dgid)" "sgid=$(sa_field sgid)" "dlid=$(sa_field dlid)" \
			"slid=$(sa_field slid)" "pkey=$(($(sa_field pkey)))" "sl=$(($(sa_field sl)))" \
			"tclass=$(($(sa_field tclass)))" "mtu_code=$(($(sa_field mtu) & 63))" \
			"rate_code=$(($(sa_field rate) & 63))" \
			"packet_life=$(($(sa_field pkt_life) & 63))" \
			"hop_limit=$(($(sa_field hop_flow_raw) & 255))" \
			"flow_label=$(($(sa_field hop_flow_raw) >> 8 & 0xfffff))"
	done
	has "dlid=$(lid_of b)"
}

test_whole_record_is_what_the_kernel_gets() {
	local record

	ulp a run way=tree-path dst=192.0.2.2
	has ok=1
	record=$(field record)
	ulp a run way=path dst=192.0.2.2
	has "record=$record"
	ulp a run way=gid "dgid=$(gid_of b)"
	has "record=$record"
}

test_saquery_shows_our_records() {
	RECORD=$(saquery -C a -S)
	equal "$(grep -c 'ServiceName.*DAPL Address Translation Service' <<<"$RECORD")" 22
	equal "$(grep -c "ServiceGID\.*$(gid_of b)$" <<<"$RECORD")" 20
	equal "$(grep -c 'ServiceID\.*0x10000ce100415453' <<<"$RECORD")" 2
}

test_reverse_gives_all_twenty_addresses_primary_first() {
	local list

	answers a reverse "$(gid_of b)"
	list=$(field addrs | tr -d '[]" ' | tr , '\n')
	equal "${list%%$'\n'*}" 192.0.2.2
	equal "$(sort <<<"$list")" "$(printf '%s\n' "${B_ADDRESSES[@]}" | sort)"
}

test_silent_address_fails_at_its_deadline() {
	ulp a run dst=192.0.2.99 timeout=2000
	has error=-ETIMEDOUT 'message=no ARP reply on ib0' callbacks=1
	between "$(field ms)" 1900 2900
	refuses no-arp-reply a resolve 2001:db8::99 timeout 500
	has stage=neighbour
}

test_silent_sa_fails_at_its_deadline() {
	ctl sa drop 100
	ulp a run dst=192.0.2.2 fresh=1 timeout=2000
	has error=-ETIMEDOUT 'message=no reply from the SA on ib0' callbacks=1
	between "$(field ms)" 1900 2900
	refuses sa-silent a path 192.0.2.2 fresh timeout 500
	has stage=sa
	refuses sa-silent a reverse fe80::99 timeout 500
	has stage=ats
}

test_warm_answer_comes_with_no_callback() {
	ulp a run dst=192.0.2.2
	ulp a run dst=192.0.2.2 count=100
	has ok=100 callbacks=0 cached=100
}

test_local_addresses_are_listed_and_replayed() {
	ulp b local
	has count=4 total=21 replayed=21 first=192.0.2.2
}

test_device_added_after_the_module_works_and_can_go() {
	host c
	up c ib0 192.0.2.3/24
	answers c path 192.0.2.2
	has ibdev=c "dlid=$(lid_of b)"
	ctl del c
	refuses no-route c path 192.0.2.2
}

test_module_loaded_after_the_devices_works() {
	contains "$(saquery -C a -S)" ServiceID
	unload ib_at_ulp ib_at
	omits ServiceID saquery -C a -S
	insmod /modules/ib_at.ko
	answers a path 192.0.2.2
	has "dlid=$(lid_of b)" cached=false
	published b
	answers a reverse "$(gid_of b)"
}

test_parameters_refuse_what_is_out_of_range() {
	local pair

	for pair in ats_lease_s=9 sa_window=0 sa_window=257 path_ttl_s=-1 path_batch=many \
		local_service=2 path_cache_max=4194305; do
		fails param "${pair%=*}" "${pair#*=}"
		contains "$(dmesg | tail -n 1)" "${pair%=*} must be a number from"
	done
	equal "$(<"$PARAMETERS/sa_window")" 8
	param sa_window 0x10
	equal "$(<"$PARAMETERS/sa_window")" 16
	param ats_publish Off
	equal "$(<"$PARAMETERS/ats_publish")" 0
}

test_only_a_switch_needs_no_value() {
	unload ib_at_ulp ib_at
	fails insmod /modules/ib_at.ko sa_window
	contains "$(dmesg | tail -n 2)" 'sa_window must be a number'
	insmod /modules/ib_at.ko local_service
	equal "$(<"$PARAMETERS/local_service")" 1
}
