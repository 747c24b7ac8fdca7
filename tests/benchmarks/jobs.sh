# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Jobs of unmodified ULPs, with the local service off, observing and on.
#
# CONFIRM_MS, if set, is the value for path_confirm_ms.
#
#   40 hosts on their switches, and later 2,000 ports with no host

# shellcheck source=tests/guest/jobs.sh
. /tests/guest/jobs.sh

PORTS=(way=tree-gid dgid=fe80::2:c904:0:1 service=5000)

setup() {
	param ats_publish 0
	[[ ! ${CONFIRM_MS-} ]] || param path_confirm_ms "$CONFIRM_MS"
	cluster
	heading "Jobs: SA queries of all askers, OpenSM's instructions, probes, and the last host's time"
	printf '%-46s %-40s %-40s %s\n' '' Stock ib_at Observing
}

all_probes() { awk '{ sum += $3 } END { print sum + 0 }' "$FABRIC/probes"; }

# What "ibat service" says has been saved since loading, or would have been.
saved() {
	local ANSWER

	ANSWER=$(ibat -j service)
	ANSWER=${ANSWER#*\},}
	field saved
}

# measure COMMAND...: sets RESULT, QUERIES, and SAVED by the service's own account.
measure() {
	local before

	SAVED=$(saved)
	sa_reset
	before=$(sm_instructions)
	"$@"
	neighbours_settle
	QUERIES=$(cluster_queries) SAVED=$(($(saved) - SAVED))
	RESULT="$QUERIES queries,"
	RESULT+=" $((($(sm_instructions) - before) / 1000))k, $(all_probes) probes, $(field ms) ms"
}

# compare TITLE PREPARE COMMAND...
compare() {
	local service results=() queries=() forecast

	for service in 0 observe 1; do
		param local_service $service
		"$2"
		measure "${@:3}"
		results+=("$RESULT") queries+=("$QUERIES")
		[[ $service != observe ]] || forecast=$SAVED
	done
	printf '%-46s %-40s %-40s %s\n' "$1" "${results[0]}" "${results[2]}" \
		"${queries[1]} queries; foresees $forecast saved, of $((queries[0] - queries[2]))"
}

ran_ten_minutes_ago() {
	cluster_forget
	all_to_all
	sleep 600
}

# A burst that waits for ARP would time the in-tree resolver's wake-ups, and not the paths.
know_neighbours() {
	ranks 16 1 serial=1
	forget_paths
}

bench_ranks() {
	compare 'One host, 16 peers of 32 ranks, at once' know_neighbours ranks 16 32
	compare '  one after another' know_neighbours ranks 16 32 serial=1
}

bench_all_to_all() {
	compare 'All-to-all of 40 hosts, cold' cluster_forget all_to_all
	compare '  ten minutes later' ran_ten_minutes_ago all_to_all
}

bench_storage() {
	compare '36 clients, 4 targets, 8 queues each' cluster_forget \
		clients 5 "$HOSTS" peers=4 count=32 serial=1
}

forget_paths() {
	flush h1
	sleep 1
}

# ports PEERS OPTION...: by ib_sa_path_rec_get(), as rdma_cm asks.
ports() {
	ulp h1 run "${PORTS[@]}" "peers=$1" "count=$1" "${@:2}"
	has failed=0
}

# api BATCH FAULT OPTION...: through our API, which has no stock to compare with.
api() {
	param path_batch "$1"
	forget_paths
	ctl sa "$2"
	measure ulp h1 run way=gid dgid=fe80::2:c904:0:1 "${@:3}"
	RESULT+=", $(field failed) failed"
	ctl sa clear
	sleep 15
}

# without_tables TITLE FAULT OPTION...
without_tables() {
	local singly

	api 0 "${@:2}"
	singly=$RESULT
	api 1 "${@:2}"
	printf '%-40s %-46s %s\n' "$1" "$singly" "$RESULT"
}

bench_large_subnet() {
	local peers

	ctl add ports 2000
	sm_signal HUP
	eventually 300 answers h1 path gid fe80::2:c904:0:7d0 fresh
	sleep 5
	for peers in 1 10 100 500 2000; do
		compare "2,000 ports: $peers with the lowest LIDs" forget_paths ports $peers serial=1
		compare "  $peers at random" forget_paths ports $peers serial=1 among=2000
	done
	compare '  all at once' forget_paths ports 2000
	compare '  200 peers of 32 ranks at once' forget_paths ports 200 count=6400 services=6400

	printf '\n%-40s %-46s %s\n' 'Through the API' path_batch=0 Default
	without_tables '2,000 at once, 1% of packets lost' 'lose 1' peers=2000 count=2000 timeout=3000
	without_tables '2,000 at once, each after a report' clear peers=2000 count=2000 report=1
}
