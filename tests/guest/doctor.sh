# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What "ibat doctor" finds.

# findings STATUSES: those in ANSWER, as STATUS:FAULT:SUBJECT.
findings() {
	local words list=()

	# Between quotes, the values of status, fault and subject are every fourth word.
	while IFS='"' read -ra words; do
		[[ "|$1|" != *"|${words[7]-none}|"* ]] || list+=("${words[7]}:${words[11]}:${words[15]}")
	done <<<"${ANSWER//\},/$'\n'}"
	echo "${list[*]}"
}

# finds FINDINGS HOST [ARGUMENT...]: exactly these warnings and faults, and their exit status.
finds() {
	local expected=0

	ask "$2" doctor "${@:3}"
	[[ $1 != *fault:* ]] || expected=1
	[[ $(findings 'warning|fault') == "$1" && $STATUS == "$expected" ]] ||
		fail "expected '$1' and status $expected; found status $STATUS: $ANSWER"
}

healthy() { finds '' "$@"; }
notes() { contains "$(findings note)" "$1"; }
