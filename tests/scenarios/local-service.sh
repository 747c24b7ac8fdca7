# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unmodified rdma_cm, served from the cache.
#
#   a, in the initial namespace --- switch --- b, with a QoS policy

# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh

setup() {
	without_audits
	qos_policy
	sm_conf opensm <<-EOF
		sminfo_polling_timeout 1000
		polling_retry_number 2
	EOF
	ctl add hca a 1
	ip netns attach a 1
	host b
	ip link set "$(interface_of a)" name ib0
	sysctl_on a ipv6/conf/ib0/accept_dad 0
	sm_start sm -Q -p 5
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 2001:db8::2/64 198.51.100.2/24
	published a b
}

# service 0|1: with an empty cache and zeroed counts.
service() {
	param local_service "$1"
	answers a cache flush
	sa_reset
}

test_records_are_identical_with_the_service_on_and_off() {
	local query record sl

	for query in '0 dst=192.0.2.2' '1 dst=192.0.2.2 service=1001' '3 dst=192.0.2.2 tos=8' \
		'4 dst=192.0.2.2 tos=16' '0 dst=2001:db8::2' '2 dst=2001:db8::2 service=1002'; do
		read -r sl query <<<"$query"
		param local_service 0
		ulp a run way=cm "$query"
		has ok=1 "sl=$sl"
		record=$(field record)
		param local_service 1
		rises service_paths 2 ulp a run way=cm "$query" count=2
		has ok=2 "record=$record"
	done
}

test_many_routes_to_one_peer_make_one_query() {
	service 1
	ulp a run way=cm dst=192.0.2.2 count=200
	has ok=200
	equal "$(path_queries a)" 1
	service 0
	ulp a run way=cm dst=192.0.2.2 count=100
	between "$(path_queries a)" 100 200
}

SRP=(way=tree-gid one_way=1 "service=$((TCP + 1001))")

test_ipoib_is_answered() {
	local before

	service 1
	before=$(counter service_one_way)
	ctl event a 1 reregister
	sleep 1
	eventually 10 ping -qc1 -W1 192.0.2.2
	between $(($(counter service_one_way) - before)) 1 5
	equal "$(sa_count a 1 0x35)" "$(path_queries a)"
}

test_srp_gets_the_sas_record_once_the_peer_has_confirmed_it() {
	local record

	service 0
	ulp a run "${SRP[@]}" "dgid=$(gid_of b)"
	record=$(field record)
	service 1
	ulp a run "${SRP[@]}" "dgid=$(gid_of b)"
	sleep 1
	ulp a run "${SRP[@]}" "dgid=$(gid_of b)"
	has ok=1 sl=1 "record=$record"
	equal "$(sa_count a 1 0x35) $(probes a)" '1 1'
}

test_srp_gets_no_path_that_has_expired_or_is_from_before_a_new_sm() {
	local cause

	for cause in 'sleep 61' 'ctl event a 1 sm_change'; do
		service 1
		ulp a run "${SRP[@]}" "dgid=$(gid_of b)"
		ctl sa only a 1
		ctl sa drop 100
		$cause
		ulp a run "${SRP[@]}" "dgid=$(gid_of b)" timeout=500
		has failed=1
		ulp a run "${SRP[@]}" one_way=0 "dgid=$(gid_of b)"
		has ok=1
		ctl sa clear
		sleep 5
	done
}

test_one_way_query_that_fails_goes_back_and_causes_no_arp() {
	service 1
	ping -qc1 -W5 192.0.2.2
	ulp a run "${SRP[@]}" "dgid=$(gid_of b)"
	ctl link b 1 down
	sleep 2
	rises neighbour_repairs 0 rises service_back_one_way 1 srp_fails
	ctl link b 1 up
	eventually 30 has_carrier b ib0
	published b
}

srp_fails() {
	ulp a run "${SRP[@]}" "dgid=$(gid_of b)"
	has failed=1
	sleep 1
}

test_query_that_the_sa_denies_goes_back_to_the_kernel() {
	service 1
	rises service_back_failed 1 ulp a run way=tree-gid dgid=fe80::99
	has failed=1 error=-EINVAL
}

test_unanswered_query_goes_back_to_the_kernel() {
	service 1
	ctl sa only a 1
	ctl sa delay 60000
	ulp a start way=cm dst=192.0.2.2
	rises service_back_timeout 1 sleep 4.3
	ctl sa clear
	ulp a finish
	has ok=1
}

test_switching_off_hands_open_queries_back() {
	service 1
	ctl sa only a 1 attr 0x35 mask 0x800
	ctl sa delay 1000
	ulp a start way=cm dst=192.0.2.2 count=20
	sleep 0.2
	rises service_back_stopping 20 param local_service 0
	ctl sa clear
	ulp a finish
	has ok=20
}

test_service_refuses_to_start_beside_another_listener() {
	service 0
	ulp a listen count=1
	fails param local_service 1
	contains "$(dmesg | tail -n 1)" 'another listener, such as ibacm'
	equal "$(<"$PARAMETERS/local_service")" 0
	ulp a listen count=0
	param local_service 1
}

test_rdma_cm_reaches_a_peer_behind_a_gateway() {
	ip route add 198.51.100.0/24 via 192.0.2.254
	service 0
	ulp a run way=cm dst=198.51.100.2 timeout=1000
	has failed=1
	service 1
	ulp a run way=cm dst=198.51.100.2 timeout=1000
	has ok=1 "dgid=$(gid_of b)" "dlid=$(lid_of b)"
	# Now the answer is cached, and at hand before the kernel is ready for it.
	ulp a run way=cm dst=198.51.100.2 timeout=1000 count=20
	has ok=20
	# The kernel asks us again at every neighbour update, but we ask the SA once.
	equal "$(sa_count a 1 0x31 0x12)" 1
	ulp a run way=cm dst=198.51.100.9 timeout=1000
	has failed=1
}

test_route_behind_a_gateway_ends_long_before_its_time_out() {
	local before

	service 1
	before=$(counter service_addresses)
	ulp a run way=cm dst=198.51.100.2 timeout=30000 count=20 serial=1
	has ok=20
	between "$(field ms)" 0 20000
	equal $(($(counter service_addresses) - before)) 20
}

test_interface_that_may_be_another_namespaces_gets_no_answer() {
	local before

	service 1
	before=$(counter service_back_port)
	ip -n b link add link ib0 name twin index "$(</sys/class/net/ib0/ifindex)" type ipoib
	ulp a run way=cm dst=198.51.100.2 timeout=1000
	has failed=1
	positive $(($(counter service_back_port) - before))
	ip -n b link delete twin
}

test_ipoib_and_rdma_cm_reach_the_new_lid_after_a_failover() {
	service 1
	ulp a run way=cm dst=192.0.2.2
	has ok=1 "dlid=$(lid_of b)"
	ping -qc1 -W5 192.0.2.2

	mkdir -p /tmp/sm/standby
	echo "$(guid_of b) 0x0040 0x0040" >/tmp/sm/standby/guid2lid
	sm_start standby -Q -x
	sm_stop
	eventually 60 saquery -C a --src-to-dst "$(lid_of a):64"
	equal "$(lid_of b)" 64
	eventually 30 ping -qc1 -W1 192.0.2.2
	rises service_paths 1 ulp a run way=cm dst=192.0.2.2
	has ok=1 dlid=64
}
