# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Driving the modules in samples/. NAME is sdp, kdapl, rdma_cm or failover. Each helper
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
# sample_connect failover HOST IP
sample_connect() { sample "$1" "$2" connect "${@:3}"; }

# cm_listen HOST: on port 4420.
cm_listen() { on "$1" insmod /modules/ib_at_sample_cm_listener.ko port=4420; }

# cm_connect HOST IP [PARAMETER...]: prints what client and listener log. CLIENT names another.
cm_connect() {
	local module=${CLIENT:-ib_at_sample_cm_client} mark=cm_connect-$EPOCHREALTIME failed=0

	echo "$mark" >/dev/kmsg
	on "$1" insmod "/modules/$module.ko" "peer=$2" port=4420 "${@:3}" 2>/dev/null || failed=$?
	unload "$module"
	dmesg | sed -nE "/$mark/,\$ s/.*(_client|_listener): //p" | xargs -I{} echo -n '{}. '
	return $failed
}

# drive MODULE HOST WORD...: a test's module that is driven likewise. Sets ANSWER.
drive() {
	[[ -e /sys/module/$1 ]] || insmod "/modules/$1.ko"
	on "$2" ulp_exchange "${*:3}" 3<>"/sys/kernel/debug/$1" || fail "$1: ${*:3}"
}

watcher() { drive ib_at_watcher "$@"; }
cm_user() { drive ib_at_cm_user "$@"; }
