# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Random routing configurations, compared with "ip route get" and rdma_resolve_ip().
# SEED and CONFIGURATIONS choose others.

setup() {
	host a 2
	sm_start
	up a ib0
	up a ib1
	ip -n a link add eth type dummy
	ip -n a link set eth up
	ulp a local
}

test_answers_follow_the_ip_stack() {
	local class

	ANSWER=$(on a bash /tests/guest/differential "${SEED:-1}" "${CONFIGURATIONS:-200}" \
		"$(gid_of a 1)" "$(gid_of a 2)")
	echo "$ANSWER"
	# A comparison says little unless every kind of case came up.
	for class in direct gateway not-infiniband no-route own-address source-owner \
		foreign-source in-tree-agrees; do
		between "$(field $class)" 5 100000
	done
}
