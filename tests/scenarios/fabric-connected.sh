# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# IPoIB's connected mode on the software fabric, with several LIDs to a port,
# another subnet prefix and QoS. Unlike fabric-rc, it needs no storage drivers.

setup() {
	local name

	sm_conf opensm <<<'subnet_prefix 0xfec0000000000007'
	host a
	host b
	sm_start sm --lmc 2 --qos
	for name in a b; do
		on $name unshare -m sh -c \
			'mount -t sysfs sysfs /sys; echo connected >/sys/class/net/ib0/mode'
		ip -n $name link set ib0 mtu 65520
	done
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
}

# Too long for a datagram, and not to be fragmented.
big_ping() { on a ping -qc1 -W1 -M 'do' -s 60000 192.0.2.2; }

connected() { [[ $(rdma resource show qp link a/1) == *'type RC state RTS'* ]]; }

test_ports_follow_the_sm() {
	equal "$(port_attr a 1 lid_mask_count)" 2
	contains "$(port_attr a 1 gids/0)" fec0:0000:0000:0007:
	contains "$(smpquery -C a nodedesc $(($(lid_of b) + 3)))" ...b
}

test_large_packets_cross() {
	eventually 10 big_ping
	connected
}

senders() { rdma resource show qp link a/1 | grep -c 'type RC'; }
fewer_than() { (($(senders) < $1)); }

test_a_dead_peer_exhausts_the_retries() {
	local before

	before=$(senders)
	ctl link b 1 down
	fails big_ping
	eventually 30 fewer_than "$before"
	ctl link b 1 up
	eventually 30 big_ping
}
