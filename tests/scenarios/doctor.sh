# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The faults that "ibat doctor" knows, provoked and named. tools/check sees that some
# scenario has each.
#
#   a, b    one port each; limited members of 0x0123. 0x0456 has no IPoIB broadcast group.
#   rails   two ports on a's subnet, set up as the manual says
#   spare   two ports; the second has no cable and no address

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh
# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh

setup() {
	param ats_lease_s 86400
	qos_policy
	sm_conf partitions <<-EOF
		Default=0x7fff, ipoib: ALL=full;
		Storage=0x0123, ipoib: ALL=limited;
		Bare=0x0456: ALL=full;
	EOF
	host a
	host b
	host rails 2
	host spare 2
	ctl link spare 2 down
	ctl add hca peer 1
	arp_settings all/arp_ignore=1 all/arp_announce=2
	sm_start sm -Q
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 2001:db8::2/64 fe80::2/64
	up rails ib0 192.0.2.10/24
	up rails ib1 192.0.2.11/24
	up spare ib0 192.0.2.20/24
	published a b rails spare
}

# arp_settings INTERFACE/NAME=VALUE...: on rails, with 0 for all others.
arp_settings() {
	# shellcheck disable=SC2016
	on rails sh -c 'cd /proc/sys/net/ipv4/conf && for setting; do
		echo "${setting#*=}" >"${setting%=*}" || exit; done' - \
		{all,ib0,ib1}/{arp_ignore,arp_announce,arp_filter,rp_filter}=0 "$@"
}

checks() { grep -o '"check":"[a-z]*' <<<"$ANSWER" | cut -d'"' -f4 | xargs; }

test_healthy_host_passes_every_check() {
	healthy a
	equal "$(checks)" 'module port sm pkey sa ipoib ats sysctl ibacm service failures'
	healthy a 192.0.2.2
	equal "$(checks)" \
		'module port sm pkey sa ipoib ats route neighbour ats path sysctl ibacm service failures'
	equal "$(findings note)" ''
	contains "$ANSWER" '[{"check":"module","status":"ok","fault":null,"subject":"ib_at",'\
'"message":"loaded","advice":null},'
	contains "$ANSWER" "ARP gives $(gid_of b)"
	healthy rails
	healthy rails 192.0.2.1 from 192.0.2.11
	contains "$ANSWER" '"subject":"rails/2"'
	lacks "$ANSWER" '"subject":"rails/1"'
}

test_peer_is_taken_in_every_form() {
	local peer

	echo '192.0.2.2 beta' >/etc/hosts
	# A first solicitation can leave before its group is routed; the next follows a second later.
	for peer in 2001:DB8::2 fe80::2%ib0 beta 192.0.2.1; do
		healthy a $peer dev ib0 timeout 0x1000
		contains "$(checks)" ' path '
	done
	rm /etc/hosts
	finds fault:unknown-host:bad..name a bad..name
}

untimed() { sed -E 's/in [0-9.]+ ms|"round_trip_us":[0-9]+//g'; }

test_unprivileged_user_gets_the_same_findings() {
	local root

	healthy a 192.0.2.2
	root=$(untimed <<<"$ANSWER")
	equal "$(on a "${NOBODY[@]}" ibat -j doctor 192.0.2.2 | untimed)" "$root"
}

test_port_that_nobody_uses_is_no_fault() {
	healthy spare
	notes note:unused:ib1
	finds fault:link-down:spare/2 spare dev ib1
}

test_table_gives_advice_under_the_fault() {
	local output

	output=$(on spare ibat doctor dev ib1 2>/tmp/stderr) || equal $? 1
	equal "$output" "\
STATUS  CHECK     SUBJECT  MESSAGE
ok      module    ib_at    loaded
fault   port      spare/2  the link is down; its physical state is Disabled
                           [link-down] Check the cable, and that the port is enabled here and on the switch.
ok      sysctl    host     each port answers ARP for its own addresses only
ok      ibacm     host     no other service for path queries is seen
ok      service   host     off; rdma_cm does not use the cache
ok      failures  host     none in 10 minutes"
	equal "$(</tmp/stderr)" 'ibat: the first fault is link-down'
}

test_interface_that_is_down_is_the_cause_of_the_missing_route() {
	ip -n spare link set ib0 down
	finds fault:interface-down:ib0 spare 192.0.2.1
	batch spare <<-EOF
		link add eth0 up type dummy
		route add default dev eth0
	EOF
	finds fault:interface-down:ib0 spare 192.0.2.1
	up spare ib0
	finds fault:not-infiniband:198.51.100.1 spare 198.51.100.1
	finds fault:not-infiniband:eth0 spare dev eth0
	ip -n spare link del eth0
	healthy spare 192.0.2.1
}

test_working_interface_does_not_hide_the_peers_own() {
	batch a <<-EOF
		link add link ib0 name ib0.8123 type ipoib pkey 0x8123
		address add 198.51.100.33/28 dev ib0.8123
	EOF
	finds fault:interface-down:ib0.8123 a 198.51.100.46
	finds 'fault:interface-down:ib0.8123 fault:no-route:198.51.100.49' a 198.51.100.49
	ip -n a link del ib0.8123
}

test_interface_needs_an_address() {
	ip -n spare address del 192.0.2.20/24 dev ib0
	finds fault:no-address:ib0 spare
	finds fault:no-address:ib0 spare 192.0.2.1
	ip -n spare address add 192.0.2.20/24 dev ib0
	namespace empty
	finds fault:no-interface:host empty 192.0.2.1
}

test_partition_needs_a_key_and_a_broadcast_group() {
	batch a <<-EOF
		link add link ib0 name ib0.8789 up type ipoib pkey 0x8789
		address add 198.51.100.1/28 dev ib0.8789
		link add link ib0 name ib0.8456 up type ipoib pkey 0x8456
		address add 198.51.100.17/28 dev ib0.8456
	EOF
	finds 'fault:no-pkey:ib0.8789 fault:no-carrier:ib0.8456 fault:no-group:ib0.8456' a
	finds 'fault:no-carrier:ib0.8456 fault:no-group:ib0.8456' a 198.51.100.18
	healthy a 192.0.2.2
	ip -n a link del ib0.8789
	ip -n a link del ib0.8456
}

test_two_limited_members_cannot_meet() {
	child a ib0 8123 198.51.100.33/28
	child b ib0 8123 198.51.100.34/28
	published b
	healthy a dev ib0.8123
	finds fault:limited-member:198.51.100.34 a 198.51.100.34
	ip -n a link del ib0.8123
	ip -n b link del ib0.8123
}

test_trouble_with_the_sa_is_named_once() {
	ctl sa only a 1
	ctl sa drop 100
	finds fault:sa-silent:a/1 a 192.0.2.2
	ctl sa drop 0
	ctl sa busy 1000
	finds fault:sa-busy:a/1 a 192.0.2.2 timeout 1000
	ctl sa busy 0
	ctl sa refuse 1000
	finds fault:sa-refused:a/1 a 192.0.2.2
}

test_own_address_that_the_sa_does_not_take() {
	ctl sa only a 1 attr 0x31 method 0x02
	ctl sa drop 100
	ip -n a address add 192.0.2.31/24 dev ib0
	finds warning:ats-pending:ib0 a timeout 500
	contains "$ANSWER" '192.0.2.31 is not published'
	ctl sa refuse 1000
	ctl sa drop 0
	eventually 20 unpublished a 192.0.2.31 refused
	finds warning:ats-refused:ib0 a
	ctl sa clear
	sleep 6
	eventually 20 holds "$(gid_of a)" '0=192.0.2.1 1=2001:db8::1 2=192.0.2.31'
	ip -n a address del 192.0.2.31/24 dev ib0
}

test_own_address_on_its_way_to_the_sa_is_waited_for() {
	ctl sa only a 1 attr 0x31 method 0x02
	ctl sa delay 1000
	ip -n a address add 192.0.2.32/24 dev ib0
	healthy a
	ip -n a address del 192.0.2.32/24 dev ib0
}

test_lost_record_is_seen_from_both_ends() {
	peer delete gid "$(gid_of b)"
	finds warning:ats-lost:ib0 b
	finds warning:no-record:192.0.2.2 a 192.0.2.2
	param ats_publish 0
	eventually 10 holds "$(gid_of spare)" ''
	healthy b
	notes note:ats-disabled:ib0
	peer write gid "$(gid_of spare)" ip 192.0.2.20
	healthy spare
	param ats_publish 1
	published a b rails spare
	healthy b
}

test_route_faults() {
	finds fault:no-route:198.51.100.1 a 198.51.100.1
	finds fault:source-not-local:192.0.2.2 a 192.0.2.2 from 192.0.2.77
	finds fault:lookup-failed:ff02::1 a ff02::1
	contains "$ANSWER" '(not-unicast)'
}

test_peer_behind_a_gateway_needs_its_record() {
	ip -n a route add 203.0.113.0/24 via 192.0.2.254
	finds fault:no-record:203.0.113.2 a 203.0.113.2
	ip -n b address add 203.0.113.2/24 dev ib0
	published b
	healthy a 203.0.113.2
	contains "$ANSWER" 'behind an IP gateway'
	ip -n a route del 203.0.113.0/24
}

test_neighbour_faults_and_the_note_that_they_leave() {
	finds fault:no-arp-reply:192.0.2.99 a 192.0.2.99 timeout 500
	equal "$(findings note)" ''
	refuses no-arp-reply a resolve 192.0.2.99 timeout 500
	ip -n a neigh replace 192.0.2.99 dev ib0 \
		lladdr 00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00
	finds fault:bad-neighbour:192.0.2.99 a 192.0.2.99
	notes note:recent-failures:192.0.2.99
	contains "$ANSWER" '"1 in 10 minutes; the latest, '
	contains "$ANSWER" 's ago: 192.0.2.99: no ARP reply on ib0"'
	ip -n a neigh del 192.0.2.99 dev ib0
}

test_full_neighbour_table() {
	close_neighbour_table a
	finds fault:neighbours-full:192.0.2.98 a 192.0.2.98
}

test_two_living_claims_on_an_address() {
	peer write gid "$(gid_of peer)" ip 192.0.2.2
	finds fault:ambiguous:192.0.2.2 a 192.0.2.2
	contains "$ANSWER" "$(gid_of peer)"
	contains "${ANSWER#*ambiguous}" "$(gid_of b)"
	peer delete gid "$(gid_of peer)"
	healthy a 192.0.2.2
}

sa_gives_sl() { on b ibat -j path 192.0.2.1 "${@:2}" fresh | grep "\"sl\":$1,"; }

# change_sl OLD NEW [OPTION...]: in the SM's policy, which no host is told of.
change_sl() {
	sed -i "s/^sl: $1\$/sl: $2/" /tmp/sm/qos-policy.conf
	sm_signal HUP
	eventually 30 sa_gives_sl "${@:2}"
}

test_cached_path_that_differs_from_a_fresh_one() {
	param path_refresh_s 1000
	param path_ttl_s 1000
	answers a path 192.0.2.2 tcp-port 1001
	healthy a 192.0.2.2
	change_sl 0 5
	finds fault:path-differs:192.0.2.2 a 192.0.2.2
	contains "$ANSWER" 'the cache had sl 0, but the SA gives 5'
	change_sl 1 6 tcp-port 1001
	finds fault:path-differs:192.0.2.2 a 192.0.2.2
	contains "$ANSWER" 'the cache had sl 1, but the SA gives 6'
	healthy a 192.0.2.2
}

# learns HCA/PORT: what a's ARP now finds for the address of rails/2.
learns() {
	ip -n a neigh flush dev ib0
	answers a resolve 192.0.2.11
	joins a "$1"
}

test_arp_flux_follows_the_greater_of_all_and_the_interface() {
	arp_settings
	finds 'warning:arp-flux:ib0 warning:arp-announce:ib0 warning:arp-flux:ib1' rails
	arp_settings ib0/arp_ignore=2 ib1/arp_ignore=1 ib0/arp_announce=2
	healthy rails
	learns rails/2
	arp_settings all/arp_ignore=1 ib1/arp_ignore=3 all/arp_announce=1
	finds 'warning:arp-announce:ib0 warning:arp-flux:ib1' rails
}

test_filters_silence_the_second_port_unless_it_has_its_own_routes() {
	local filter

	for filter in all/rp_filter=1 ib1/arp_filter=1; do
		arp_settings all/arp_ignore=1 all/arp_announce=2 $filter
		finds warning:arp-unanswered:ib1 rails
		ip -n a neigh flush dev ib0
		refuses no-arp-reply a resolve 192.0.2.11 timeout 500
	done
	arp_settings all/arp_ignore=1 all/arp_announce=2 all/rp_filter=1 ib1/rp_filter=2
	healthy rails
	learns rails/2
	arp_settings all/arp_ignore=1 all/arp_announce=2 ib0/arp_ignore=8
	finds warning:arp-unanswered:ib0 rails

	arp_settings all/arp_filter=1
	ip -n rails route add 192.0.2.0/24 dev ib1 table 11
	ip -n rails rule add from 192.0.2.11 table 11
	healthy rails
	learns rails/2
	ip -n rails rule del table 11
}

test_peers_arp_flux_contradicts_its_record() {
	arp_settings all/rp_filter=1
	learns rails/1
	finds fault:ats-mismatch:192.0.2.11 a 192.0.2.11
	contains "$ANSWER" "ARP gives $(gid_of rails 1), but ATS gives $(gid_of rails 2)"
}

test_ports_on_one_fabric_have_flux_across_ip_subnets() {
	arp_settings
	ip -n rails address del 192.0.2.11/24 dev ib1
	finds warning:arp-flux:ib1 rails
	ip -n rails address add 198.51.100.11/24 dev ib1
	published rails
	finds 'warning:arp-flux:ib0 warning:arp-flux:ib1' rails
	arp_settings all/rp_filter=2 all/arp_ignore=1
	healthy rails
}

test_bond_says_whether_it_could_fail_over() {
	bond rails
	arp_settings
	up rails bond0 192.0.2.12/24
	eventually 30 has_carrier rails ib0
	eventually 30 has_carrier rails ib1
	eventually 10 gives ibdev=rails rails path 192.0.2.1 timeout 1000
	eventually 10 gives port=1 rails local
	published rails
	healthy rails 192.0.2.1
	contains "$ANSWER" 'it can fail over to ib1'
	ip -n rails link set bond0 type bond miimon 0
	finds warning:no-failover:bond0 rails
	contains "$ANSWER" 'miimon and arp_interval are 0'
	ip -n rails link set bond0 type bond miimon 100
	ctl link rails 2 down
	sleep 1
	finds 'warning:link-down:rails/2 warning:no-failover:bond0' rails
	contains "$ANSWER" 'ib1 has no carrier'
}

test_names_stay_text() {
	ip -n a link add link ib0 name $'q"\e' type ipoib pkey 0xffff
	healthy a
	contains "$ANSWER" '"subject":"q\"\u001b"'
	contains "$(on a ibat doctor)" ' q"? '
	ip -n a link del $'q"\e'
}

test_ibacm_matters_beside_the_local_service() {
	param local_service 1
	healthy a
	lacks "$(findings note)" ibacm
	ulp a listen count=1
	finds fault:ibacm-conflict:host a
	param local_service 0
	healthy a
	notes note:ibacm-running:host
	unload ib_at_ulp
}

test_more_addresses_than_slots() {
	printf 'address add 2001:db8:1::%x/128 dev ib0 nodad\n' {1..256} | batch spare
	eventually 60 all_published spare
	finds warning:ats-no-slot:ib0 spare
	contains "$ANSWER" '(1 of 257 missing)'
}

# The tests from here on take the fabric apart.

test_dead_link_is_seen_from_both_ends() {
	ip -n a neigh replace 192.0.2.2 dev ib0 lladdr "$(hwaddr_of b ib0)"
	healthy a 192.0.2.2
	ctl link b 1 down
	finds fault:link-down:b/1 b 192.0.2.1
	eventually 30 finds fault:no-path:192.0.2.2 a 192.0.2.2
}

test_without_the_module_the_rest_is_still_checked() {
	rmmod ib_at
	trap 'insmod /modules/ib_at.ko' EXIT
	finds fault:module-missing:ib_at a 192.0.2.2
	equal "$(checks)" 'module port sm pkey ipoib sysctl'
	finds 'fault:module-missing:ib_at fault:link-down:b/1' b
}

# remove_hosts: the RDMA mode can change only while there is one namespace.
remove_hosts() {
	local path

	for path in /sys/class/infiniband/*; do
		[[ $path == */sm ]] || ctl del "${path##*/}"
	done
	ip -all netns delete
}

test_port_of_another_namespace() {
	remove_hosts
	eventually 30 rdma system set netns exclusive
	trap 'remove_hosts; eventually 30 rdma system set netns shared' EXIT
	host hidden
	up hidden ib0 192.0.2.3/24
	finds fault:port-hidden:hidden/1 hidden
	# This mounts the namespace's own sysfs, which lacks the port.
	ANSWER=$(ip netns exec hidden ibat -j doctor) || equal $? 1
	equal "$(findings 'warning|fault')" fault:port-hidden:ib0
}

test_no_sm_no_ipoib_and_no_device() {
	remove_hosts
	sm_stop
	ctl del sm
	host late
	ip -n late link set ib0 up
	finds fault:no-sm:late/1 late 192.0.2.1
	rmmod ib_ipoib
	trap 'modprobe ib_ipoib send_queue_size=64 recv_queue_size=64' EXIT
	finds fault:ipoib-missing:ib_ipoib late
	ctl del late
	finds fault:no-device:host late
}
