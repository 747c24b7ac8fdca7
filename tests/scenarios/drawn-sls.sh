# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The routing engine dfsssp draws one of several valid SLs for each query.
#
#   a --- switch --- b

# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

B=(way=cm dst=192.0.2.2 service=1000)

setup() {
	param ats_publish 0
	host a
	host b
	sm_start sm -R dfsssp -s 0
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	ip -n a neigh replace 192.0.2.2 dev ib0 lladdr "$(hwaddr_of b ib0)"
}

# lanes OPTION...: how many SLs 64 routes get.
lanes() {
	local mask count=0

	ulp a run "${B[@]}" count=64 "$@"
	has ok=64
	for ((mask = $(field sl_mask); mask; mask &= mask - 1)); do
		count=$((count + 1))
	done
	echo $count
}

test_doctor_finds_no_fault_in_200_runs() {
	local i

	for ((i = 0; i < 200; i++)); do
		answers a doctor 192.0.2.2
	done
	healthy a 192.0.2.2
}

test_no_watch_fires_in_an_hour() {
	flush a
	watcher a watch 192.0.2.2 flags=1 interval=5000
	watcher a watch 192.0.2.2 group=1 interval=5000
	sleep 1800
	# The port forgets what it has found, and must find it again.
	ctl event a 1 reregister
	sleep 1800
	watcher a show
	has calls=0
	watcher a show group=1
	has calls=0
	unload ib_at_watcher
}

test_another_sl_passes_validation_but_another_lid_does_not() {
	local sl

	ulp a run dst=192.0.2.2
	for sl in {1..7}; do
		flush a
		ulp a validate "sl=$sl"
		has status=0
	done
	ulp a validate dlid=99
	has status=-116 differs=0x10
}

test_connections_spread_over_lanes_as_on_stock() {
	between "$(lanes)" 6 8
	param local_service 1
	flush a
	between "$(lanes serial=1)" 6 8
	sa_reset
	between "$(lanes)" 6 8
	between "$(path_queries a)" 64 66
	healthy a
	notes note:sl-varies:ib0
}

test_known_peer_is_still_served_in_an_outage() {
	ctl sa only a 1
	ctl sa drop 100
	rises path_stale 1 ulp a run "${B[@]}"
	has ok=1
}

test_qualify_advises_against_the_service() {
	answers a qualify 192.0.2.2
	notes note:sl-varies:ib0
	has settings=local_service=0
}
