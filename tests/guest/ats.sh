# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The SA's ATS records, as ats_peer sees them from an HCA named "peer".

# peer read|write|delete [KEY VALUE]...
peer() { ats_peer peer "$@"; }

# slots GID [PKEY]: its records in one partition, as "SLOT=IP SLOT=IP".
slots() {
	local slot ip pkey all found=()

	all=$(peer read gid "$1") || all="? ? ? ${2:-0xffff}"
	while read -r slot _ ip pkey; do
		[[ $pkey != "${2:-0xffff}" ]] || found+=("$slot=$ip")
	done <<<"$all"
	echo "${found[*]}"
}

# holds GID SLOTS [PKEY]
holds() { equal "$(slots "$1" "${3-}")" "$2"; }

# ats_sets HCA, ats_deletes HCA, ats_queries HCA: from port 1, since sa_reset.
ats_sets() { sa_count "$1" 1 0x31 0x02; }
ats_deletes() { sa_count "$1" 1 0x31 0x15; }
ats_queries() { sa_count "$1" 1 0x31 0x12; }

# addrs_are IP...: the list in ANSWER from "ibat reverse".
addrs_are() {
	local list

	list=$(field addrs)
	list=${list//[]\[\" ]/}
	equal "${list//,/ }" "$*"
}

# about HOST IP: set ANSWER to that address's object from "ibat local".
about() {
	local pattern="\\{[^{}]*\"addr\": ?\"$2\"[^{}]*\\}"

	answers "$1" local
	[[ $ANSWER =~ $pattern ]] || fail "no $2 in $ANSWER"
	ANSWER=${BASH_REMATCH[0]}
}

# unpublished HOST IP WHY
unpublished() {
	about "$1" "$2"
	has published=false "unpublished=$3"
}

# addresses HOST add|delete COUNT [FIRST]: numbers FIRST and up of 198.18.0.0/15, on ib0.
addresses() {
	local i

	for ((i = ${4:-1}; i < ${4:-1} + $3; i++)); do
		echo "address $2 198.18.$((i / 256)).$((i % 256))/32 dev ib0"
	done | ip -n "$1" -batch -
}

# timed COMMAND...: sets TOOK_MS.
timed() {
	local start=${EPOCHREALTIME/./}

	"$@"
	# shellcheck disable=SC2034
	TOOK_MS=$(((${EPOCHREALTIME/./} - start) / 1000))
}

# within SECONDS COMMAND...: eventually, to the millisecond.
within() {
	timed eventually "$@"
	between "$TOOK_MS" 0 $(($1 * 1000))
}
