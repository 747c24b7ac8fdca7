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
#
# All hosts share one CPU here. If that held up a probe for a millisecond or two, the SA
# would rightly be asked too, so none is due during the job.
all_to_all_on_a_wire() {
	ctl arp delay 1
	param path_confirm_ms 60000
	all_to_all
	param path_confirm_ms 100
}

# busiest: the most SA queries that one host has sent since sa_reset, but for multicast joins.
busiest() {
	awk '$3 != "0x38" { sum[$1] += $6 } END { for (hca in sum) if (sum[hca] > most)
		most = sum[hca]; print most + 0 }' "$FABRIC/sa_counts"
}

at_most_16_a_host() {
	between "$(busiest)" 7 16
	equal "$(tables h7)" 1
	sa_reset
	neighbours_settle
	between "$(busiest)" 0 $((HOSTS - 1))
}

test_cold_all_to_all_costs_a_table_a_host() {
	cluster_forget
	all_to_all_on_a_wire
	at_most_16_a_host
}

test_repeated_all_to_all_pays_for_its_table_again() {
	sleep 600
	sa_reset
	all_to_all_on_a_wire
	at_most_16_a_host
}

test_ranks_of_a_peer_share_one_query() {
	local serial

	ranks 16 1 serial=1
	param path_batch 0
	for serial in 0 1; do
		flush h1
		sa_reset
		ranks 16 32 serial=$serial
		# Three audits follow a flush.
		between "$(path_queries h1)" 16 19
	done
	param path_batch 1
	for serial in 0 1; do
		flush h1
		sa_reset
		ranks 16 32 serial=$serial
		# The threshold of 8, the table and its scout, three audits, and three for QoS and
		# the size. A burst can reach the threshold before the size has come, and then that
		# question gets a scout too.
		between "$(busiest)" 7 $((serial ? 16 : 17))
	done
}
