# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Asking ib_at, and what the rest of the stack says it should answer.

PARAMETERS=/sys/module/ib_at/parameters
# shellcheck disable=SC2034
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# ask HOST ARGUMENT...: run "ibat -j". Sets ANSWER, STATUS and TOOK_MS.
ask() {
	local start=${EPOCHREALTIME/./}

	STATUS=0
	ANSWER=$(netns "/run/netns/$1" && exec ibat -j "${@:2}" 2>/tmp/stderr) || STATUS=$?
	# shellcheck disable=SC2034
	TOOK_MS=$(((${EPOCHREALTIME/./} - start) / 1000))
}

# find_field KEY: sets FIELD to its first value in ANSWER, without quotes; empty if it has none.
find_field() {
	local pattern="\"$1\": ?(\"([^\"]*)\"|\\[[^]]*\\]|[^,}]*)"

	FIELD=
	[[ ! $ANSWER =~ $pattern ]] || FIELD=${BASH_REMATCH[2]:-${BASH_REMATCH[1]}}
}

# field KEY: ANSWER must have it. "has KEY=" is how to assert that it does not.
field() {
	find_field "$1"
	echo "$FIELD"
	[[ $ANSWER == *"\"$1\":"* ]]
}

# has KEY=VALUE...: in ANSWER.
has() {
	local pair

	for pair; do
		find_field "${pair%%=*}"
		[[ $FIELD == "${pair#*=}" ]] || fail "expected $pair in $ANSWER"
	done
}

# answers HOST ARGUMENT...: ask, which must succeed.
answers() {
	ask "$@"
	((STATUS == 0)) || fail "ibat ${*:2}: status $STATUS: $(</tmp/stderr)"
}

# refuses REASON HOST ARGUMENT...: ask, which must fail for that reason.
refuses() {
	ask "${@:2}"
	equal "$STATUS" 1
	has "reason=$1"
}

# gives KEY=VALUE HOST ARGUMENT...: for use with eventually.
gives() {
	ask "${@:2}"
	has "$1"
}

# short_gid GID: the form that ibat prints, for a GID whose prefix ends in zeros.
short_gid() {
	local groups text

	IFS=: read -ra groups <<<"$1"
	printf -v text '%x:' "${groups[@]/#/0x}"
	text=${text/:0:0:0:/::}
	echo "${text%:}"
}

# gid_of HCA [PORT]
gid_of() { short_gid "$(port_attr "$1" "${2:-1}" gids/0)"; }

# hwaddr_of HOST INTERFACE
hwaddr_of() {
	[[ $(ip -n "$1" link show "$2") =~ link/infiniband\ ([0-9a-f:]*) ]]
	echo "${BASH_REMATCH[1]}"
}

# param NAME VALUE
param() { echo "$2" >"$PARAMETERS/$1"; }

# For scenarios that count each query. audits.sh counts those that audits add.
without_audits() { param path_audit_s 0; }

# counter NAME: one of "ibat stats".
counter() {
	local ANSWER

	ANSWER=$(ibat -j stats)
	field "$1"
}

# flush HOST: its entries, and the local service's, which are the initial namespace's.
flush() {
	answers "$1" cache flush
	ibat cache flush >/dev/null
}

counter_is() { equal "$(counter "$1")" "$2"; }
pending_is() { counter_is pending "$1"; }

# path_queries HCA [PORT]: since sa_reset. IPoIB's own do not ask for a reversible path.
path_queries() { sa_count "$1" "${2:-1}" 0x35 '' 0x800; }

# sa_queries HCA: those, and the ClassPortInfo queries that go with them.
sa_queries() { echo $(($(path_queries "$1") + $(sa_count "$1" 1 0x01))); }

# How many of one port's posted queries have not left yet, while the SA answers none.
# From Linux 6.17, ib_core holds back all but 128 until some of those have ended.
held_back() {
	local major minor _ posted

	IFS=. read -r major minor _ </proc/sys/kernel/osrelease
	posted=$(counter sa_posted)
	echo $((major * 100 + minor >= 617 && posted > 128 ? posted - 128 : 0))
}

# tables HCA: of those, the queries for every port.
tables() { sa_count "$1" 1 0x35 0x12; }

# rises COUNTER BY COMMAND...
rises() {
	local before

	before=$(counter "$1")
	"${@:3}"
	equal $(($(counter "$1") - before)) "$2"
}

# all_published HOST: the SA has confirmed each address that the host has offered to it.
# Addresses that are not offered, such as link-local ones and those without a slot, may remain.
# A new IPv6 address is tentative for a moment even without DAD, and is offered after that.
all_published() {
	local listed

	listed=$(on "$1" ibat -j local) || fail "ibat local failed on $1"
	[[ ! $listed =~ \"unpublished\":\ ?\"(pending|tentative|refused|sa-limit)\" ]] ||
		fail "an address of $1 is ${BASH_REMATCH[1]}"
}

# published HOST...: wait until the SA has their addresses.
published() {
	local name

	for name; do
		eventually 20 all_published "$name"
	done
}

# ulp HOST COMMAND [KEY=VALUE...]: have tests/ulp do something. Sets ANSWER.
ulp() {
	[[ -e /sys/module/ib_at_ulp ]] || insmod /modules/ib_at_ulp.ko
	on "$1" ulp_exchange "${*:2}" 3<>/sys/kernel/debug/ib_at_ulp || fail "ulp ${*:2}"
}

ulp_exchange() { echo "$1" >&3 && read -r ANSWER <&3; }

# values KEY: all that it has in ANSWER.
values() { grep -oE "\"$1\":\"?[^,\"}]*" <<<"$ANSWER" | sed -E 's/^"[a-z_]*":"?//' | xargs; }

# misuses TEXT ARGUMENT...: on the host a, ibat refuses those with that text.
misuses() {
	ask a "${@:2}"
	equal "$STATUS" 2
	has reason=usage
	contains "$(</tmp/stderr)" "$1"
}
