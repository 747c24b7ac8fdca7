# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's unmodified NVMe-oF and NFS/RDMA, through the local service.

# shellcheck source=tests/guest/storage.sh
. /tests/guest/storage.sh

setup() {
	without_audits
	sm_start
	storage_network_up
	nvme_target_up
}

# connect_cold 0|1: connect with the service off or on, and print the queues.
connect_cold() {
	param local_service "$1"
	ibat cache flush >/dev/null
	sa_reset
	nvme_connect --reconnect-delay 1 --nr-io-queues 1 --nr-write-queues 4 >/dev/null
	cat /sys/class/nvme/nvme*/queue_count
}

test_nvme_asks_once_for_all_queues() {
	local queues

	queues=$(connect_cold 0)
	between "$queues" 3 6
	equal "$(path_queries client)" "$queues"
	echo "$queues queues; without the service, $(path_queries client) path queries"
	nvme_disconnect
	equal "$(connect_cold 1)" "$queues"
	equal "$(path_queries client)" 1
	equal "$(counter service_paths)" "$queues"
	nvme_round_trip
}

test_nfs_mounts_through_the_service() {
	local before

	before=$(counter service_paths)
	nfs_server_up
	nfs_mount
	nfs_round_trip
	between $(($(counter service_paths) - before)) 1 2
	nfs_unmount
	nfs_server_down
}

reset_controller() { echo 1 >"$(echo /sys/class/nvme/nvme*)/reset_controller"; }

test_nvme_reconnects_without_an_sm_only_with_the_service() {
	sm_stop
	sleep 61
	# An outage takes 4 s to tell, and NVMe in 5.10 gives up after 3 s. Its next try succeeds.
	if [[ $(uname -r) == 5.10.* ]]; then
		fails reset_controller
	else
		reset_controller
	fi
	eventually 20 nvme_is_live
	between "$(counter path_stale)" 1 20
	nvme_round_trip

	param local_service 0
	fails reset_controller
	sleep 30
	fails nvme_is_live

	param local_service 1
	eventually 30 nvme_is_live
	sm_start
	nvme_disconnect
	nvme_target_down
	storage_network_down
}
