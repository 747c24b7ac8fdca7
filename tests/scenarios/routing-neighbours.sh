# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Finding a peer by ARP and by ATS, on a subnet whose prefix is not fe80::, and
# across an InfiniBand router.

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh

NETS=(192.0.2. 2001:db8::)
FAR_GID=fec0:0:0:1::9
FAR_HWADDR=00:00:00:09:fe:c0:00:00:00:00:00:01:00:00:00:00:00:00:00:09

setup() {
	sm_conf opensm <<<'subnet_prefix 0xfec0000000000000'
	sm_conf prefix-routes <<<'* *'
	host a
	host b
	host c
	ctl add router gate
	sm_start
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 2001:db8::2/64
	up c ib0 192.0.2.3/24 2001:db8::3/64
	published a b c
}

neighbour() { ip -n a neigh show "$1"; }
neighbour_is() { contains "$(neighbour "$1")" "$2"; }

# move ADDRESS FROM TO: neither family announces it by default.
move() {
	ip -n "$2" address del "$1" dev ib0 2>/dev/null
	ip -n "$3" address add "$1" dev ib0
}

test_gids_have_the_subnets_prefix() {
	local net

	contains "$(gid_of b)" fec0::2:c903:
	for net in "${NETS[@]}"; do
		answers a path "${net}2"
		joins a b
		has "dlid=$(lid_of b)" hop_limit=0
	done
	answers a path gid "$(guid_of b)"
	joins a b
}

test_silent_address_fails_at_its_deadline() {
	local net

	for net in "${NETS[@]}"; do
		refuses no-arp-reply a resolve "${net}99" timeout 5000
		has error=ETIMEDOUT stage=neighbour 'message=no ARP reply on ib0'
		between "$TOOK_MS" 4900 6500
	done
}

test_probing_restarts_after_the_neighbour_fails() {
	local net

	for net in "${NETS[@]}"; do
		ip -n a neigh flush dev ib0
		ctl arp drop 3
		answers a resolve "${net}3"
		joins a c
		between "$TOOK_MS" 2900 6000
	done
}

test_peer_that_appears_late_is_found() {
	local net

	for net in "${NETS[@]}"; do
		ask_later a resolve "${net}20" timeout 60000
		sleep 20
		ip -n b address add "${net}20" dev ib0
		collect
		joins a b
		at_once
	done
}

test_stale_entry_is_probed() {
	local address

	for address in 192.0.2.21 2001:db8::21; do
		ip -n b address add $address dev ib0
		answers a resolve $address
		move $address b c
		ip -n a neigh change $address dev ib0 nud stale
		answers a resolve $address
		joins a b
		neighbour_is $address DELAY
		sleep 10
		answers a resolve $address
		joins a c
	done
}

test_failure_report_finds_the_new_owner() {
	local address

	for address in 192.0.2.22 2001:db8::22; do
		ip -n b address add $address dev ib0
		ulp a run dst=$address
		move $address b c
		neighbour_is $address REACHABLE
		ulp a run dst=$address
		joins a b
		ulp a report
		has accepted=1
		ulp a report
		has accepted=0
		answers a path $address
		joins a c
		has "dlid=$(lid_of c)"
	done
}

test_failure_report_spares_an_entry_that_has_changed() {
	ip -n b address add 192.0.2.23 dev ib0
	ulp a run dst=192.0.2.23
	ip -n a neigh replace 192.0.2.23 dev ib0 lladdr "$(hwaddr_of c ib0)" nud reachable
	ulp a report
	has accepted=1
	answers a resolve 192.0.2.23
	joins a c
}

test_failure_report_makes_no_entry() {
	ulp a run dst=192.0.2.23
	ip -n a neigh flush dev ib0
	ip -n a link set ib0 arp off
	ip -n a link set ib0 arp on
	ulp a report
	has accepted=1
	prints '' ip -n a neigh show 192.0.2.23 nud all
}

test_static_neighbour_is_used_and_survives_a_report() {
	local address

	for address in 192.0.2.24 2001:db8::24; do
		ip -n a neigh add $address dev ib0 lladdr "$(hwaddr_of c ib0)"
		ulp a run dst=$address
		joins a c
		ulp a report
		has accepted=1
		neighbour_is $address PERMANENT
		ulp a run dst=$address way=addr
		has ok=1 callbacks=0
	done
}

test_new_static_neighbour_wakes_a_waiting_request() {
	ask_later a resolve 192.0.2.25 timeout 60000
	ip -n a neigh replace 192.0.2.25 dev ib0 lladdr "$(hwaddr_of b ib0)"
	collect
	joins a b
	at_once
}

test_neighbour_without_a_peers_gid_is_refused() {
	ip -n a neigh add 192.0.2.26 dev ib0 \
		lladdr 00:ff:ff:ff:ff:12:40:1b:ff:ff:00:00:00:00:00:00:ff:ff:ff:ff
	refuses bad-neighbour a resolve 192.0.2.26
	ip -n a neigh add 2001:db8::26 dev ib0 \
		lladdr 00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00
	refuses bad-neighbour a resolve 2001:db8::26
}

test_interface_without_arp_never_gives_its_own_gid_for_a_peer() {
	local net

	host mute
	ip -n mute link set ib0 arp off
	up mute ib0 192.0.2.4/24 2001:db8::4/64
	for net in "${NETS[@]}"; do
		refuses bad-neighbour mute resolve "${net}2"
		refuses bad-neighbour mute resolve "${net}2"
		ip -n mute neigh replace "${net}2" dev ib0 lladdr "$(hwaddr_of b ib0)" nud noarp
		answers mute resolve "${net}2"
		joins mute b
	done
}

test_interface_without_a_link_local_address_finds_ipv6_peers() {
	host global
	ip -n global link set ib0 addrgenmode none
	up global ib0 2001:db8::5/64
	ctl arp drop 1
	answers global resolve 2001:db8::2
	joins global b
}

test_full_neighbour_table_is_named_and_nothing_stays_pinned() {
	local family=4 net limit before

	for net in "${NETS[@]}"; do
		limit=/proc/sys/net/ipv$family/neigh/default/gc_thresh3
		ip -n a neigh flush dev ib0
		echo 16 >$limit
		before=$(counter failed_neighbours_full)
		ulp a run "dst=${net}101" peers=64 count=64 timeout=1000
		sleep 4
		# The table may overshoot its limit a little while it collects old entries.
		between $(($(counter failed_neighbours_full) - before)) 32 64
		ip -n a neigh flush dev ib0
		ask a resolve "${net}2"
		echo 1024 >$limit
		joins a b
		omits "${net}10" ip -n a neigh show nud all
		family=6
	done
	pending_is 0
}

test_ats_on_request_sends_no_arp() {
	local net

	ip -n a neigh flush dev ib0
	for net in "${NETS[@]}"; do
		answers a resolve "${net}3" via ats
		joins a c
		has via=ats
		prints '' neighbour "${net}3"
		refuses no-record a resolve "${net}99" via ats
		at_once
	done
}

test_two_living_claimants_are_ambiguous() {
	local net

	up b ib0 192.0.2.30/24 2001:db8::30/64
	up c ib0 192.0.2.30/24 2001:db8::30/64
	published b c
	for net in "${NETS[@]}"; do
		refuses ambiguous a resolve "${net}30" via ats
		has error=ENOTUNIQ stage=ats
	done
}

test_of_two_claimants_the_living_one_wins() {
	local net

	ctl link c 1 down
	eventually 20 gives reason=no-path a path gid "$(gid_of c)" fresh
	answers a reverse "$(gid_of c)"
	contains "$(field addrs)" 192.0.2.30
	for net in "${NETS[@]}"; do
		answers a resolve "${net}30" via ats
		joins a b
	done
}

test_peer_in_another_subnet_is_reached_through_the_router_with_a_grh() {
	local net lid sent=0

	read -r _ lid _ <"$FABRIC/routers"
	for net in "${NETS[@]}"; do
		ip -n a neigh add "${net}40" dev ib0 lladdr $FAR_HWADDR
		answers a path "${net}40"
		has dgid=$FAR_GID "dlid=$lid" hop_limit=255
		ulp a run "dst=${net}40"
		ulp a send
		has grh=1
		sent=$((sent + 1))
		equal "$(<"$FABRIC/routers")" "gate $lid $sent 0"
	done
	ulp a run dst=192.0.2.2
	ulp a send
	has grh=0
}

test_ats_record_from_another_subnet_leads_to_the_router() {
	local lid gid

	read -r _ lid _ <"$FABRIC/routers"
	# OpenSM stores a record only if it knows the GUID.
	gid=$(gid_of b)
	gid=${gid/::/::1:}
	ats_peer b write gid "$gid" ip 198.51.100.219
	ip -n a route add 198.51.100.208/28 via 192.0.2.2
	answers a path 198.51.100.219
	has via=ats "dgid=$gid" "dlid=$lid" hop_limit=255
}
