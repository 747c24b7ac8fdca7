# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each cause of "no ARP reply" and "no path" is named by the doctor on one end, and a
# healthy host gets no warning on the way to the local service.
#
#   a, in the initial namespace; b; c; and t, which works in partition 0x8010.

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

setup() {
	param ats_publish 0
	sm_conf partitions <<-EOF
		Default=0x7fff, ipoib: ALL=full, 0x2c90300000c00=limited;
		Tenant=0x0010, ipoib: ALL=full;
	EOF
	# TCP port 1001 is allowed only in a partition that nobody has.
	sm_conf qos-policy < <(printf '%s\n' qos-levels qos-level 'name: DEFAULT' 'sl: 0' \
		end-qos-level qos-level 'name: nobody' 'sl: 0' 'pkey: 0x1234' end-qos-level \
		end-qos-levels qos-match-rules qos-match-rule 'service-id: 0x010603e9' \
		'qos-level-name: nobody' end-qos-match-rule end-qos-match-rules)
	ctl add hca a 1
	ip netns attach a 1
	ip link set "$(interface_of a)" name ib0
	host b
	host c
	host t 1 0x0002c90300000c00
	ctl add hca peer 1
	sm_start sm -Q
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	up c ib0 192.0.2.3/24
	sysctl_on t ipv4/conf/all/arp_ignore 1
	up t ib0
	child t ib0 8010 192.0.2.4/24
}

test_roll_out_gives_no_warning_at_any_step() {
	healthy a 192.0.2.2
	notes 'note:ats-disabled:ib0 note:no-record:192.0.2.2'
	contains "$ANSWER" '"message":"off; rdma_cm does not use the cache"'
	param ats_publish 1
	published a b c t
	healthy a 192.0.2.2
	# As a host of a group that has not been switched on yet.
	peer delete gid "$(gid_of c)"
	healthy a 192.0.2.3
	param ats_publish 0
	eventually 10 holds "$(gid_of b)" ''
	param ats_publish 1
	published a b c t
	param local_service observe
	healthy a 192.0.2.2
	param local_service 1
	healthy a 192.0.2.2
	param local_service 0
}

test_service_says_what_it_saves_or_hands_back() {
	param local_service 1
	trap 'param local_service 0' EXIT
	ulp a run way=cm dst=192.0.2.2 count=200
	healthy a
	[[ $ANSWER =~ on\;\ it\ has\ saved\ the\ SA\ 1[5-9][0-9]\ of\ the\ kernel\'s\ 20[0-9]\  ]]
	ulp a run way=cm dst=192.0.2.2 service=1001 count=300
	healthy a
	notes note:service-hands-back:host
	contains "$ANSWER" ' as service_back_failed'
	ANSWER=$(ibat -j failures group reason no-path)
	has asker=local_service
}

test_address_that_another_living_port_claims() {
	peer write gid "$(gid_of peer)" ip 192.0.2.2
	finds fault:duplicate-address:ib0 b
	contains "$ANSWER" "192.0.2.2 is also claimed by $(gid_of peer)"
	peer delete gid "$(gid_of peer)"
	healthy b
}

test_ipv6_address_that_is_not_usable() {
	ip -n c address add 2001:db8::9/64 dev ib0
	sysctl_on b ipv6/conf/ib0/accept_dad 1
	sysctl_on b ipv6/conf/ib0/dad_transmits 100
	ip -n b address add 2001:db8::2/64 dev ib0
	healthy b
	notes note:tentative:ib0
	ip -n b address add 2001:db8::9/64 dev ib0
	eventually 30 finds fault:duplicate-address:ib0 b
	ip -n b -6 address flush dev ib0 scope global
}

test_peer_that_is_up_but_does_not_answer() {
	ip -n b link set ib0 arp off
	finds 'fault:no-arp-reply:192.0.2.2 fault:arp-ignored:192.0.2.2' a 192.0.2.2 timeout 500
	finds fault:arp-off:ib0 b
	ip -n b link set ib0 arp on
}

# unanswered ADDRESS: c gets no reply from b.
unanswered() {
	ip -n c neigh flush dev ib0
	refuses no-arp-reply c resolve "$1" timeout 500
}

test_settings_that_ignore_one_address_or_one_asker() {
	sysctl_on b ipv4/conf/ib0/arp_ignore 3
	ip -n b address add 192.0.2.22/32 dev ib0 scope host
	unanswered 192.0.2.22
	finds warning:arp-unanswered:ib0 b
	ip -n b address del 192.0.2.22/32 dev ib0

	sysctl_on b ipv4/conf/ib0/arp_ignore 2
	ip -n b address add 198.51.100.2/32 dev ib0
	ip -n c route add 198.51.100.2 dev ib0
	unanswered 198.51.100.2
	ip -n b address del 192.0.2.2/24 dev ib0
	ip -n b route add 192.0.2.0/24 dev ib0
	finds warning:arp-unanswered:ib0 b 192.0.2.3
	contains "$ANSWER" 'does not answer 192.0.2.3, when that asks for 198.51.100.2'
	sysctl_on b ipv4/conf/ib0/arp_ignore 0
	ip -n b address flush dev ib0 to 198.51.100.2
	ip -n b address add 192.0.2.2/24 dev ib0
	published b
}

test_host_that_never_asks() {
	sysctl_on c ipv4/neigh/ib0/mcast_solicit 0
	unanswered 192.0.2.2
	finds warning:no-solicit:ib0 c
	sysctl_on c ipv4/neigh/ib0/mcast_solicit 3
}

test_full_neighbour_table_is_seen_without_a_peer() {
	close_neighbour_table b
	refuses neighbours-full b resolve 192.0.2.98
	finds warning:neighbours-full:host b
}

test_address_that_has_moved_unannounced() {
	ip -n b address add 192.0.2.100/24 dev ib0
	answers a resolve 192.0.2.100
	ip -n b address del 192.0.2.100/24 dev ib0
	ip -n c address add 192.0.2.100/24 dev ib0
	published b c
	sleep 1
	finds fault:stale-neighbour:192.0.2.100 a 192.0.2.100
	healthy a 192.0.2.100
}

test_peer_in_another_partition_is_found_though_both_ends_are_well() {
	healthy t dev ib0.8010
	finds 'fault:no-arp-reply:192.0.2.4 fault:other-partition:192.0.2.4' a 192.0.2.4 timeout 500
	contains "$ANSWER" 'in partition 0x8010, but ib0 is in 0xffff'
}

test_causes_of_no_path() {
	local gid

	healthy a 192.0.2.2 tcp-port 1002
	finds 'fault:no-path:192.0.2.2 fault:path-restricted:192.0.2.2' a 192.0.2.2 tcp-port 1001
	gid=fec0::1:2:c903:0:b00
	finds "fault:no-path:$gid fault:other-subnet:$gid" a gid $gid
	gid=$(gid_of t)
	finds "fault:no-path:$gid fault:limited-member:$gid fault:other-partition:$gid" \
		t gid "$gid" dev ib0
}

test_many_peers_get_one_summary() {
	local output

	healthy a 192.0.2.2 192.0.2.3
	contains "$ANSWER" '2 peers: 2 without a fault, 0 with one, 0 not checked"'
	equal "$(grep -o '"check":"port"' <<<"$ANSWER")" '"check":"port"'
	printf '%s\n' 192.0.2.{2,3} 192.0.2.{200..229} bad..name >/tmp/hosts
	ask a doctor file /tmp/hosts
	contains "$(findings fault)" 'fault:unknown-host:bad..name fault:peers-failed:peers'
	# One after the other, they would take 90 s.
	between "$TOOK_MS" 0 20000
	output=$(ibat doctor file /tmp/hosts timeout 500 2>/dev/null) || equal $? 1
	contains "$output" \
		'33 peers: 2 without a fault, 31 with one, 0 not checked; unknown-host 1, no-arp-reply 30'
	lacks "$output" '192.0.2.3 '
}

test_unprivileged_doctor_keeps_to_its_allowance() {
	ip route add 10.0.0.0/23 dev ib0
	ip -n b route add local 10.0.0.0/23 dev lo
	contains "$("${NOBODY[@]}" ibat doctor '10.0.[0-1].[1-150]')" '300 peers: 300 without a fault'
	ip route del 10.0.0.0/23
	ip neigh flush dev ib0
}

test_peer_that_has_left_the_fabric() {
	ctl link c 1 down
	eventually 30 gives reason=no-path a path gid "$(gid_of c)" fresh
	finds 'fault:no-arp-reply:192.0.2.3 fault:peer-gone:192.0.2.3' a 192.0.2.3 timeout 500
}
