# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unmodified rdma_cm with no service, with the real ibacm, and with ib_at.
#
#   17 hosts, and 40 once the SM need not start again. One ibacm has a cache for each.

# shellcheck source=tests/guest/jobs.sh
. /tests/guest/jobs.sh
# shellcheck source=tests/guest/qos.sh
. /tests/guest/qos.sh
# shellcheck source=tests/guest/user.sh
. /tests/guest/user.sh

B=(way=cm dst=192.0.2.2)
HOSTS=17

setup() {
	param ats_publish 0
	user_verbs
	cluster
	heading 'Against ibacm'
	printf '%-46s %-26s %-26s %s\n' '' Stock ibacm ib_at
}

from_empty_cache() {
	flush h1
	sleep 1
	sa_reset
	"$@"
}

# race TITLE FUNCTION [ARGUMENT...]: it sets RESULT, under each service with an empty cache.
race() {
	local results=() service RESULT

	for service in stock ibacm ib_at; do
		under $service "${SERVED[*]}" from_empty_cache "${@:2}"
		results+=("$RESULT")
	done
	printf '%-46s %-26s %-26s %s\n' "$1" "${results[@]}"
}

SERVED=(h1)

warm_route() {
	ulp h1 run "${B[@]}"
	ulp h1 time "${B[@]}" count=20 rounds=15
	RESULT=$(field ns)
}

# One route to each of 15 peers. The first route of all would also set the port up.
cold_route() {
	ulp h1 run "${B[@]}"
	ulp h1 time way=cm dst=192.0.2.3 peers=15 count=15
	RESULT=$(field ns)
}

bench_routes() {
	ranks 16 1 serial=1
	race 'A warm route (instructions)' warm_route
	race 'A route to each of 15 new peers (instructions)' cold_route
}

# job COMMAND...
job() {
	"$@"
	neighbours_settle
	RESULT="$(cluster_queries) queries, $(field ms) ms"
}

known() {
	ip -n h1 neigh replace 192.0.2.2 dev ib0 lladdr "$(hwaddr_of h2 ib0)"
	ulp h1 run "${B[@]}"
	has ok=1
	sleep 1
}

verdict() { RESULT="$([[ $(field ok) == 1 ]] && echo "$1" || echo "$2"), $(field ms) ms"; }

dead_peer() {
	known
	ctl link h2 1 down
	sm_signal HUP
	sleep 5
	ulp h1 run "${B[@]}"
	verdict 'gives a route' fails
	ctl link h2 1 up
	sm_signal HUP
	eventually 60 has_carrier h2 ib0
}

new_lid() {
	known
	unheard h1 move_lid h2 $(($(lid_of h2) + 100)) -s 3600
	ulp h1 run "${B[@]}"
	RESULT="$([[ $(field dlid) == $(lid_of h2) ]] && echo new || echo old) LID, $(field ms) ms"
	ctl event h1 1 reregister
	sleep 5
}

# stopped_sa [SECONDS]: the peer was last asked for that long ago.
stopped_sa() {
	[[ ! $1 ]] || known
	sleep "${1:-0}"
	sm_signal STOP
	ulp h1 run "${B[@]}" timeout=2000
	verdict 'gives a route' fails
	sm_signal CONT
	sleep 70
}

long_outage() {
	known
	sleep 61
	sm_signal STOP
	ulp h1 run "${B[@]}" timeout=2000
	sleep 700
	ulp h1 run "${B[@]}" timeout=2000
	verdict 'gives a route' fails
	sm_signal CONT
	sleep 70
}

bench_faults() {
	race 'A known peer has died' dead_peer
	race 'A known peer has a new LID' new_lid
	race 'The SA is stopped; a known peer' stopped_sa 1
	race '  last used a minute ago' stopped_sa 61
	race '  and 12 minutes into the outage' long_outage
	race '  an unknown peer' stopped_sa ''
}

service_levels() {
	local query right=0

	for query in '0 service=1000' '1 service=1001' '2 service=1002' '3 tos=8' '4 tos=16'; do
		ulp h1 run "${B[@]}" "${query#* }"
		[[ $(field sl) != "${query% *}" ]] || right=$((right + 1))
	done
	RESULT="$right of 5 SLs right"
}

bench_qos() {
	qos_policy
	sm_stop
	sm_start sm -s 3600 -Q
	sleep 30
	race 'QoS rules on services and classes' service_levels
	ranks 16 1 serial=1
	race '  16 peers of 32 ranks, at once' job ranks 16 32
}

cold() {
	cluster_forget
	job "$@"
}

repeated() {
	cold "$@"
	sleep 600
	sa_reset
	job "$@"
}

bench_jobs() {
	local SERVED=(h{1..40})

	sm_stop
	# LIDs from the bottom again, after the one that was moved.
	rm /tmp/sm/sm/guid2lid
	sm_start sm -s 3600 -r
	HOSTS=40
	cluster_grow 18
	ranks 16 1 serial=1
	race 'One host, 16 peers of 32 ranks, at once' job ranks 16 32
	race '  one after another' job ranks 16 32 serial=1
	race 'All-to-all of 40 hosts, cold' cold all_to_all
	race '  ten minutes later' repeated all_to_all
	race '36 clients, 4 targets, 8 queues each' cold clients 5 "$HOSTS" peers=4 count=32 serial=1
}
