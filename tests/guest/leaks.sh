# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Asking kmemleak, where the kernel has it and "run -l" left it on.

KMEMLEAK=/sys/kernel/debug/kmemleak

# check_leaks NAME: one result line, or none without kmemleak.
check_leaks() {
	local leaks

	{ echo scan >$KMEMLEAK; } 2>/dev/null || return 0
	# An object is reported once it is five seconds old and two scans found it unchanged.
	sleep 5
	echo scan >$KMEMLEAK
	leaks=$(head -n 100 $KMEMLEAK)
	if [[ $leaks ]]; then
		echo "not ok $1: no memory leaks"
		echo "# ${leaks//$'\n'/$'\n'# }"
	else
		echo "ok $1: no memory leaks"
	fi
}
