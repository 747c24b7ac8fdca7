# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A subnet of 2,000 ports on 17 switches, with an HCA on a leaf.

setup() {
	local i

	ctl add hca sm 1
	ctl add ports 2000
	# With these the root is full.
	for i in {1..14}; do
		ctl add router "gate$i"
	done
	host a
	host b
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
}

test_every_port_has_a_path() {
	equal "$(saquery -C b -t 20000 PR --slid "$(lid_of b)" | grep -c 'dgid.*fe80::2:c904:')" 2000
}

test_ping_crosses_switches() {
	contains "$(smpquery -C b -D nodedesc 0,1)" switch16
	eventually 10 on a ping -qc1 -W1 192.0.2.2
}
