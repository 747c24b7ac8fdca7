# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A probe goes the way of its path: partition, SL and LIDs.
#
#   a, a limited member of 0x0123 --- switch --- b, a full one; a router; four LIDs a port

# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh
# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh

setup() {
	qos_policy
	host a
	host b
	ctl add router gateway
	sm_conf partitions <<-EOF
		Default=0x7fff, ipoib: ALL=full;
		Storage=0x0123, ipoib: $(guid_of a)=limited, $(guid_of b)=full;
	EOF
	echo '* *' | sm_conf prefix-routes
	sm_start sm -Q -l 2
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	child a ib0 8123 198.51.100.1/24
	child b ib0 8123 198.51.100.2/24
}

# confirmed HOST ARGUMENT...: by one probe, which names the path's LIDs.
confirmed() {
	answers "$@"
	sleep 0.5
	sa_reset
	answers "$@"
	has cached=true confirmed=true "slid=$(probes "$1" slid)" "dlid=$(probes "$1" dlid)"
	equal "$(probes "$1")" 1
	equal "$(path_queries "$1")" 0
}

test_limited_and_full_members_confirm_each_other() {
	confirmed a path 198.51.100.2
	equal "$(probes a pkey)" 0x0123
	confirmed b path 198.51.100.1
	equal "$(probes b pkey)" 0x8123
}

test_probe_takes_the_paths_sl() {
	confirmed a path 192.0.2.2 qos 16
	equal "$(probes a sl)" 4
}

test_one_probe_confirms_all_lids_of_a_port() {
	confirmed a path gid "$(gid_of b)" count 4
}

test_this_hosts_own_port_confirms() {
	confirmed a path 192.0.2.1
}

test_path_to_another_subnet_is_never_probed() {
	answers a path gid fec0::2:c903:0:99
	sleep 0.5
	sa_reset
	answers a path gid fec0::2:c903:0:99
	has hop_limit=255 cached=false confirmed=true
	sleep 0.5
	gives cached=true a path gid fec0::2:c903:0:99 no-confirm
	equal "$(probes a)" 0
}

test_peer_that_leaves_the_partition_is_not_confirmed() {
	answers a path 198.51.100.2
	sed -i "s/, $(guid_of b)=full//" /tmp/sm/partitions.conf
	sm_signal HUP
	eventually 30 fails grep -qr 0x8123 /sys/class/infiniband/b/ports/1/pkeys
	sleep 0.5
	refuses no-path a path 198.51.100.2
}
