# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The sample ULPs connect from host a, which has two ports, to host b.

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh

setup() {
	without_audits
	host a 2
	host b
	host c
	sm_start
	sysctl_on a ipv4/conf/all/arp_ignore 1
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up a ib1 192.0.2.11/24
	up b ib0 192.0.2.2/24 2001:db8::2/64
	up c ib0 192.0.2.3/24 2001:db8::3/64
	published a b c
	sample_listen sdp b
	sample_listen kdapl b
}

# connects OUTCOME ARGUMENT..., is_refused OUTCOME ARGUMENT...: as for sample_connect.
connects() { equal "$(sample_connect "${@:2}" || echo failed)" "$1"; }
is_refused() { equal "$(sample_connect "${@:2}" || echo failed)" "$1"$'\nfailed'; }

rc_qps() { rdma resource show qp | awk '/type RC/ { n++ } END { print NR ? n + 0 : "no listing" }'; }
no_rc_qps() { equal "$(rc_qps)" 0; }

test_ib_at_does_not_depend_on_rdma_cm() {
	equal "$(modinfo -F depends /modules/ib_at.ko)" ib_core
	contains "$(modinfo -F depends /modules/ib_at_sample_rdma_cm.ko)" rdma_cm
}

test_a_listener_lists_its_addresses() {
	contains "$(sample_listen kdapl b)" 'listening on 192.0.2.2 '
	contains "$(sample_listen kdapl b)" ' 2001:db8::2'
}

test_sdp_connects_over_ipv4() {
	connects 'accepted by 192.0.2.2: 192.0.2.1 is verified' sdp a 192.0.2.2
	contains "$(dmesg)" 'ib_at_sample_sdp: established: 192.0.2.1 is verified'
	eventually 3 no_rc_qps
}

test_sdp_connects_over_ipv6() {
	connects 'accepted by 2001:db8::2: 2001:db8::1 is verified' sdp a 2001:db8::2
}

test_sdp_rejects_a_false_source() {
	local why='is refused: the address belongs to another GID on ib0'

	is_refused "rejected by 192.0.2.2: 192.0.2.3 $why" sdp a 192.0.2.2 192.0.2.3
	is_refused "rejected by 2001:db8::2: 2001:db8::3 $why" sdp a 2001:db8::2 2001:db8::3
	eventually 3 no_rc_qps
}

test_sdp_rejects_a_source_that_nobody_has() {
	is_refused 'rejected by 192.0.2.2: 192.0.2.200 is unknown: no ARP reply on ib0' \
		sdp a 192.0.2.2 192.0.2.200
}

# The claim is for another port's address, whose GID the request names on its alternate path.
test_an_alternate_gid_verifies_no_claim() {
	local why='is refused: the address belongs to another GID on ib0'

	is_refused "rejected by 192.0.2.2: 192.0.2.11 $why" sdp a 192.0.2.2 192.0.2.11 192.0.2.11
	connects 'accepted by 192.0.2.2: 192.0.2.1 is verified' sdp a 192.0.2.2 192.0.2.1 192.0.2.11
}

# Linux answers ARP for any of its addresses on any interface.
test_a_destination_on_another_interface_is_the_wrong_port() {
	ip -n b address add 192.0.2.99/32 dev lo
	contains "$(fails sample_connect sdp a 192.0.2.99)" \
		'is refused: the address asked for is not on the port and partition of the request'
}

test_kdapl_names_the_caller_by_its_main_address() {
	connects 'accepted by 192.0.2.2: ATS names the caller 192.0.2.1' kdapl a 192.0.2.2
	connects 'accepted by 2001:db8::2: ATS names the caller 192.0.2.1' kdapl a 2001:db8::2
}

test_kdapl_names_an_ipv6_only_caller() {
	ip -n c address del 192.0.2.3/24 dev ib0
	sleep 1
	connects 'accepted by 2001:db8::2: ATS names the caller 2001:db8::3' kdapl c 2001:db8::2
	ip -n c address add 192.0.2.3/24 dev ib0
}

test_kdapl_rejects_a_caller_that_ats_does_not_know() {
	sleep 6
	ats_peer c delete gid "$(gid_of c)" count 2
	contains "$(fails sample_connect kdapl c 192.0.2.2)" \
		'rejected by 192.0.2.2: the SA has no ATS record'
}

test_a_host_that_does_not_listen_rejects() {
	is_refused 'rejected by 192.0.2.3: invalid service ID' sdp a 192.0.2.3
}

test_bad_commands_are_explained() {
	is_refused 'bad address: nonsense' sdp a nonsense
	is_refused 'no IP route' sdp a 203.0.113.1
	is_refused 'usage: listen | connect IP' kdapl a
}

# No rdma_cm service listens, so the proof of the path is the peer's refusal.
test_rdma_cm_reaches_the_peer_on_a_cached_path() {
	local path answer='answers: invalid service ID'

	path="path to LID $(lid_of b) from the"
	answers a cache flush
	sa_reset
	connects "$path SA; 192.0.2.2:4420 $answer" rdma_cm a 192.0.2.2 4420
	connects "$path cache; 192.0.2.2:4420 $answer" rdma_cm a 192.0.2.2 4420
	connects "$path cache; [2001:db8::2]:4420 $answer" rdma_cm a 2001:db8::2 4420
	equal "$(path_queries a)" 1
}

test_removing_a_listeners_device_ends_its_pending_requests() {
	sample_listen sdp c
	sample_connect sdp a 192.0.2.3 192.0.2.201 >/tmp/outcome &
	sleep 2
	equal "$(rc_qps)" 2
	ctl del c
	fails wait $!
	contains "$(</tmp/outcome)" 'rejected by 192.0.2.3'
	no_rc_qps
}

test_the_samples_unload_and_load_again() {
	rmmod ib_at_sample_sdp ib_at_sample_kdapl ib_at_sample_rdma_cm
	sample_listen sdp b
	connects 'accepted by 192.0.2.2: 192.0.2.1 is verified' sdp a 192.0.2.2
}
