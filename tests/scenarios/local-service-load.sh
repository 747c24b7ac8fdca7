# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The local service stops while 10,000 rdma_cm routes wait for it.

COUNTS=/sys/module/rdma_cm_load/parameters

setup() {
	host a
	host b
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	on a ping -qc1 -W10 192.0.2.2
}

all_ended() { (($(<$COUNTS/resolved) + $(<$COUNTS/failed) == 10000)); }

# survives COMMAND...: run it while the routes wait, and see all of them resolve.
survives() {
	param local_service 1
	flush a
	ctl sa only a 1 attr 0x35 mask 0x800
	# Before Linux 5.15 the kernel sends a query only once, so none may be dropped.
	ctl sa delay 60000
	on a insmod /modules/rdma_cm_load.ko
	between "$(counter pending)" 1000 10000
	equal "$(<$COUNTS/resolved)" 0
	"$@"
	ctl sa clear
	eventually 30 all_ended
	equal "$(<$COUNTS/failed)" 0
	unload rdma_cm_load
}

test_switching_off_fails_no_request() {
	survives param local_service 0
	between "$(counter service_back_stopping)" 1000 10000
}

test_unloading_fails_no_request() {
	survives unload ib_at
}

test_service_can_start_with_the_module() {
	insmod /modules/ib_at.ko local_service=1
	sa_reset
	on a insmod /modules/rdma_cm_load.ko
	eventually 30 all_ended
	equal "$(<$COUNTS/resolved)" 10000
	equal "$(path_queries a)" $((1 + $(counter audit_queries)))
	between "$(counter audit_queries)" 1 4
}
