# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A subnet with a QoS policy, and with four LIDs a port.

# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh

setup() {
	qos_policy
	host a
	host b
	sm_start sm -Q -l 2
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
}

test_each_service_and_class_gets_its_own_sl() {
	local cached

	for cached in false true; do
		gives sl=0 a path 192.0.2.2
		gives sl=1 a path 192.0.2.2 tcp-port 1001
		gives sl=2 a path 192.0.2.2 service-id 0x010603ea
		gives sl=3 a path 192.0.2.2 qos 8
		gives sl=4 a path 192.0.2.2 qos 16
		has cached=$cached
	done
}

test_zero_is_a_value_and_not_an_absence() {
	local option

	answers a path 192.0.2.2
	for option in qos service-id tclass; do
		gives cached=false a path 192.0.2.2 $option 0
	done
}

test_lmc_gives_several_paths() {
	local lid

	lid=$(lid_of b)
	answers a path gid "$(gid_of b)" count 4
	equal "$(grep -o '"dlid": *[0-9]*' <<<"$ANSWER" | tr -dc '0-9\n' | sort -n | xargs)" \
		"$lid $((lid + 1)) $((lid + 2)) $((lid + 3))"
}

test_any_lid_of_the_peer_is_valid() {
	ulp a run dst=192.0.2.2
	ulp a validate dlid=$(($(lid_of b) + 3))
	has status=0
	ulp a validate dlid=$(($(lid_of b) + 4))
	has status=-116 differs=0x10
}
