# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Driving the modules in samples/. NAME is sdp, kdapl or rdma_cm. Each helper
# loads the module if need be, prints one line, and fails if the command did.

# sample NAME HOST WORD...
sample() {
	local module=ib_at_sample_$1

	[[ -e /sys/module/$module ]] || insmod "/modules/$module.ko"
	# shellcheck disable=SC2016
	on "$2" sh -c 'exec 3<>"$0"; echo "$*" >&3 2>/dev/null; status=$?; cat <&3; exit $status' \
		"/sys/kernel/debug/$module" "${@:3}"
}

# sample_listen sdp|kdapl HOST
sample_listen() { sample "$1" "$2" listen; }

# sample_connect sdp HOST IP [CLAIMED_SOURCE [ALTERNATE_SOURCE]]
# sample_connect kdapl HOST IP
# sample_connect rdma_cm HOST IP PORT
sample_connect() { sample "$1" "$2" connect "${@:3}"; }
