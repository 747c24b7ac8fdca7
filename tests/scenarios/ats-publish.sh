# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a host publishes in ATS, and when it takes it back.
#
# Host a is a limited member of partition 0x0123. Each test ends when the SA holds
# only BASE for it, or the next test's faults would strike the last withdrawal.

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh

A=fe80::2:c903:0:a00
BASE='0=192.0.2.1 1=2001:db8::1'

setup() {
	sm_conf partitions <<-EOF
		Default=0x7fff, ipoib: ALL=full;
		Storage=0x0123, ipoib: ALL=full, 0x0002c90300000a00=limited;
	EOF
	host a 1 0x0002c90300000a00
	host b
	ctl add hca peer 1
	sm_start
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24
	published a b
}

add() { ip -n a address add "$1" dev ib0 "${@:2}"; }
del() { ip -n a address del "$1" dev ib0; }

test_both_families_are_published() {
	holds $A "$BASE"
	about a 192.0.2.1
	has published=true dev=ib0 ibdev=a port=1 gid=$A
	answers b resolve 192.0.2.1 via ats
	has dgid=$A via=ats
	answers b reverse $A
	addrs_are 192.0.2.1 2001:db8::1
}

test_addresses_keep_their_slots() {
	add 192.0.2.11/24
	add 192.0.2.12/24
	eventually 3 holds $A "$BASE 2=192.0.2.11 3=192.0.2.12"
	sa_reset
	del 192.0.2.11/24
	eventually 3 holds $A "$BASE 3=192.0.2.12"
	equal "$(ats_sets a) $(ats_deletes a)" '0 1'
	add 192.0.2.13/24
	eventually 3 holds $A "$BASE 2=192.0.2.13 3=192.0.2.12"
	equal "$(ats_sets a)" 1
	del 192.0.2.12/24
	del 192.0.2.13/24
	eventually 3 holds $A "$BASE"
}

test_slot_0_always_has_the_main_address() {
	del 192.0.2.1/24
	eventually 3 holds $A 0=2001:db8::1
	add 192.0.2.1/24
	eventually 3 holds $A "$BASE"
}

test_each_partition_has_its_own_slots() {
	ip -n a link add link ib0 name ib0.8123 type ipoib pkey 0x8123
	up a ib0.8123 198.51.100.1/24
	eventually 3 holds $A 0=198.51.100.1 0x8123
	holds $A "$BASE"
	refuses no-record b resolve 198.51.100.1 via ats dev ib0
	ip -n a link del ib0.8123
	eventually 3 holds $A '' 0x8123
}

test_a_partition_that_the_port_lacks_is_reported() {
	ip -n a link add link ib0 name ib0.8456 type ipoib pkey 0x8456
	ip -n a link set ib0.8456 up
	ip -n a address add 203.0.113.1/24 dev ib0.8456
	unpublished a 203.0.113.1 no-pkey
	holds $A '' 0x8456
	ip -n a link del ib0.8456
}

test_link_local_addresses_are_not_published() {
	add fe80::99/64
	add 169.254.0.1/16 scope link
	unpublished a fe80::99 link-local
	unpublished a 169.254.0.1 link-local
	sleep 1
	holds $A "$BASE"
	del fe80::99/64
	del 169.254.0.1/16
}

test_a_tentative_address_waits_for_dad() {
	sysctl_on a ipv6/conf/ib0/accept_dad 1
	sysctl_on a ipv6/conf/ib0/dad_transmits 4
	add 2001:db8::7/64
	sleep 2
	holds $A "$BASE"
	eventually 6 holds $A "$BASE 2=2001:db8::7"
	sysctl_on a ipv6/conf/ib0/accept_dad 0
	del 2001:db8::7/64
	eventually 3 holds $A "$BASE"
}

test_a_tentative_address_is_reported() {
	sysctl_on a ipv6/conf/ib0/accept_dad 1
	add 2001:db8::8/64
	unpublished a 2001:db8::8 tentative
	sysctl_on a ipv6/conf/ib0/accept_dad 0
	del 2001:db8::8/64
}

test_temporary_addresses_are_not_published() {
	sysctl_on a ipv6/conf/ib0/use_tempaddr 2
	add 2001:db8:1::1/64 mngtmpaddr
	sleep 2
	[[ $(ip -n a -6 address show temporary) =~ inet6\ ([0-9a-f:]+) ]]
	unpublished a "${BASH_REMATCH[1]}" temporary
	holds $A "$BASE 2=2001:db8:1::1"
	del 2001:db8:1::1/64
	eventually 3 holds $A "$BASE"
}

test_an_interface_that_goes_down_is_withdrawn() {
	local gid

	gid=$(gid_of b)
	ip -n b link set ib0 down
	eventually 3 holds "$gid" ''
	up b ib0
	eventually 3 holds "$gid" 0=192.0.2.2
}

test_ats_publish_0_withdraws_and_1_restores() {
	param ats_publish 0
	eventually 3 holds $A ''
	unpublished a 192.0.2.1 disabled
	param ats_publish 1
	eventually 3 holds $A "$BASE"
}

test_an_address_is_pending_until_the_sa_has_it() {
	ctl sa only a 1
	ctl sa drop 100
	add 192.0.2.14/24
	sleep 2
	unpublished a 192.0.2.14 pending
	ctl sa clear
	eventually 10 holds $A "$BASE 2=192.0.2.14"
	del 192.0.2.14/24
	eventually 3 holds $A "$BASE"
}

test_an_address_removed_while_its_set_is_unanswered_is_withdrawn() {
	ctl sa only a 1
	ctl sa hold 3000
	add 192.0.2.15/24
	eventually 2 holds $A "$BASE 2=192.0.2.15"
	del 192.0.2.15/24
	ctl sa clear
	eventually 5 holds $A "$BASE"
}

test_unloading_withdraws() {
	rmmod ib_at
	holds $A ''
	insmod /modules/ib_at.ko
	eventually 3 holds $A "$BASE"
}

test_unloading_waits_two_seconds_for_a_dead_sa() {
	ctl sa drop 100
	timed rmmod ib_at
	between "$TOOK_MS" 2000 2500
	ctl sa clear
	holds $A "$BASE"
	insmod /modules/ib_at.ko
	published a b
}

test_leftovers_are_cleared_at_start() {
	rmmod ib_at
	peer write gid $A ip 192.0.2.66
	peer write gid $A ip 2001:db8::1 slot 5
	peer write gid $A ip 192.0.2.67 slot 9
	peer write gid $A ip 198.51.100.9 pkey 0x8123
	sa_reset
	insmod /modules/ib_at.ko
	eventually 3 holds $A '' 0x8123
	eventually 3 holds $A '0=192.0.2.1 5=2001:db8::1'
	equal "$(ats_deletes a)" 2
	rmmod ib_at
	insmod /modules/ib_at.ko
	eventually 3 holds $A "$BASE"
}

test_removing_a_device_withdraws() {
	host c 1 0x0002c90300000c00
	up c ib0 192.0.2.3/24
	eventually 3 holds fe80::2:c903:0:c00 0=192.0.2.3
	ctl del c
	holds fe80::2:c903:0:c00 ''
}

test_removing_a_device_waits_two_seconds_for_a_dead_sa() {
	host d
	up d ib0 192.0.2.4/24 192.0.2.5/24 192.0.2.6/24
	published d
	ctl sa only d 1 attr 0x31
	ctl sa drop 100
	timed ctl del d
	between "$TOOK_MS" 2000 2900
}

test_of_300_addresses_all_resolve_by_arp_and_256_are_published() {
	local addresses=(198.51.100.{1..200} 203.0.113.{1..98})

	printf 'address add %s/24 dev ib0\n' "${addresses[@]}" | ip -n a -batch -
	ip -n b address add 198.51.100.250/24 dev ib0
	ip -n b address add 203.0.113.250/24 dev ib0
	published a
	equal "$(peer read gid $A | wc -l)" 256
	contains "$(slots $A)" "$BASE 2=198.51.100.1 "
	on a ibat -j local >/tmp/local
	equal "$(grep -o '"no-slot"' /tmp/local | wc -l)" 44
	on b ibat -j resolve 192.0.2.1 "${addresses[@]}" via arp >/tmp/resolved
	equal "$(grep -oE "\"dgid\": ?\"$A\"" /tmp/resolved | wc -l)" 299
	answers b reverse $A
	equal "$(field addrs | tr , '\n' | wc -l)" 256

	contains "$(slots $A)" " 255=203.0.113.54"
	del 198.51.100.2/24
	eventually 3 gives dgid=$A b resolve 203.0.113.55 via ats
}
