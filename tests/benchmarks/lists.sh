# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# How the doctor's time grows with a job's host list.

# shellcheck source=tests/scenarios/long-lists.sh
. /tests/scenarios/long-lists.sh

bench_doctor() {
	local count start

	heading 'The doctor over a list of which a third is dead (ms; target: no faster than the list)'
	for count in 750 1500 3000; do
		hosts $count
		sleep 60
		start=${EPOCHREALTIME/./}
		fails on a ibat doctor file /tmp/hosts >/tmp/report 2>/dev/null
		row "$count hosts" $(((${EPOCHREALTIME/./} - start) / 1000)) \
			"$(grep -o '[0-9]* with one' /tmp/report | cut -d' ' -f1) have a fault"
	done
}
