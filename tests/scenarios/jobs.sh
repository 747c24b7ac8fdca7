# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What jobs of unmodified rdma_cm on 40 hosts cost the SA, IPoIB's queries included.

# shellcheck source=tests/guest/jobs.sh
. /tests/guest/jobs.sh

setup() {
	param ats_publish 0
	cluster
	param local_service 1
}

# The kernel's resolver sends ARP and then lists its request. It misses a reply that
# comes in between, as one can with no delay at all, and waits for seconds.
all_to_all_on_a_wire() {
	ctl arp delay 1
	all_to_all
}

test_cold_all_to_all_costs_a_table_a_host() {
	cluster_forget
	all_to_all_on_a_wire
	between $(($(cluster_queries) + $(cluster_queries 0x01))) 40 600
	equal "$(tables h7)" 1
}

test_repeated_all_to_all_costs_a_table_again_at_once() {
	sleep 600
	sa_reset
	all_to_all_on_a_wire
	between "$(cluster_queries)" 40 120
	between "$(cluster_queries 0x01)" 0 40
}

test_ranks_of_a_peer_share_one_query() {
	local serial

	ranks 16 1 serial=1
	param path_batch 0
	for serial in 0 1; do
		flush h1
		sa_reset
		ranks 16 32 serial=$serial
		between "$(path_queries h1)" 16 16
	done
	param path_batch 128
	flush h1
	sa_reset
	ranks 16 32
	between "$(path_queries h1)" 1 16
}
