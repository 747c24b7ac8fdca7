# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# ATS records outlast what happens to the SM and the port, but not their host.

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh

A=fe80::2:c903:0:a00
B=fe80::2:c903:0:b00
BASE='0=192.0.2.1 1=2001:db8::1'

setup() {
	sm_conf opensm <<<'sminfo_polling_timeout 1000'
	host a 1 0x0002c90300000a00
	host b 1 0x0002c90300000b00
	ctl add hca peer 1
	sm_start
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24
	published a b
}

lose_records() {
	peer delete gid $A count 2
	sleep 2
	holds $A ''
}

test_sm_change_alone_republishes() {
	lose_records
	ctl event a 1 sm_change
	within 2 holds $A "$BASE"
}

test_client_reregister_alone_republishes() {
	lose_records
	ctl event a 1 reregister
	within 2 holds $A "$BASE"
}

test_a_record_that_the_sa_has_lost_is_reported_pending() {
	lose_records
	ctl sa only a 1 attr 0x31 method 0x02
	ctl sa drop 100
	ctl event a 1 sm_change
	sleep 1
	unpublished a 192.0.2.1 pending
	ctl sa clear
	within 10 holds $A "$BASE"
}

test_port_err_reregister_port_active_publishes_once_the_port_is_up() {
	lose_records
	ctl link a 1 down
	ctl event a 1 reregister
	sleep 3
	unpublished a 192.0.2.1 port-down
	holds $A ''
	ctl link a 1 up
	within 10 holds $A "$BASE"
}

test_changes_while_the_port_is_down_are_published_on_its_return() {
	ip -n a address add 192.0.2.11/24 dev ib0
	eventually 3 holds $A "$BASE 2=192.0.2.11"
	ctl link a 1 down
	ip -n a address del 192.0.2.11/24 dev ib0
	sleep 60
	ctl link a 1 up
	within 10 holds $A "$BASE"
}

test_records_return_within_10_s_of_an_sm_restart() {
	sm_stop
	sm_start
	within 10 holds $A "$BASE"
	within 2 holds $B 0=192.0.2.2
}

test_an_address_added_in_a_long_outage_is_published_within_10_s() {
	sm_stop
	ip -n a address add 192.0.2.12/24 dev ib0
	sleep 120
	sm_start
	within 10 holds $A "$BASE 2=192.0.2.12"
	ip -n a address del 192.0.2.12/24 dev ib0
	eventually 3 holds $A "$BASE"
}

test_leases_are_renewed_at_a_third_to_a_half() {
	param ats_lease_s 12
	sleep 1
	sa_reset
	sleep 60
	between "$(ats_sets b)" 10 15
	equal "$(ats_queries b) $(ats_deletes b)" '0 0'
	holds $A "$BASE"
}

test_renewal_repairs_a_record_that_was_overwritten() {
	param ats_lease_s 12
	peer write gid $A ip 192.0.2.66
	within 7 holds $A "$BASE"
}

test_after_an_empty_restart_records_return_and_a_dead_hosts_expire() {
	param ats_lease_s 12
	sm_stop
	sm_start
	within 10 holds $B 0=192.0.2.2
	ctl link b 1 down
	holds $B 0=192.0.2.2
	within 15 holds $B ''
	holds $A "$BASE"
	ctl link b 1 up
	param ats_lease_s 900
}

test_port_with_a_high_lid_publishes_in_its_turn_after_an_sm_event() {
	local far=fe80::2:c903:0:f00

	host far 1 0x0002c90300000f00
	eventually 30 port_active far
	move_lid far 6000
	up far ib0 192.0.2.60/24
	within 2 holds $far 0=192.0.2.60
	sleep 40

	param local_service 1
	trap 'param local_service 0' EXIT
	peer delete gid $far
	sa_reset
	ctl event far 1 reregister
	sleep 20
	ctl event far 1 reregister
	sleep 9
	equal "$(sa_count far 1 0x31) $(sa_count far 1 0x20)" '0 0'
	unpublished far 192.0.2.60 pending
	ip -n far address add 192.0.2.61/24 dev ib0
	sleep 0.3
	holds $far 1=192.0.2.61
	within 2 holds $far '0=192.0.2.60 1=192.0.2.61'
}

follows() { equal $(($(port_attr peer 1 sm_lid))) "$(lid_of "$1")"; }

test_records_return_within_10_s_of_a_failover() {
	sm_stop
	sm_start sm --priority 10
	sm_start standby
	eventually 10 holds $A "$BASE"
	follows sm
	sm_stop
	eventually 60 follows standby
	within 10 holds $A "$BASE"
}
