# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Who can load the module once it is installed. Loading publishes the host's addresses.

# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

INSTALLED=/lib/modules/$(uname -r)/ib_at.ko

setup() {
	host a
	host b
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	cp /modules/ib_at.ko "$INSTALLED"
	depmod
}

# stays_unloaded COMMAND...: it must fail for want of the module.
stays_unloaded() {
	unload ib_at
	ANSWER=$(on a "$@" 2>/tmp/stderr) && fail "succeeded: $*"
	contains "$ANSWER" '"module-missing"'
	fails test -e /sys/module/ib_at
}

test_a_user_cannot_load_it_and_is_told_how() {
	stays_unloaded "${NOBODY[@]}" ibat -j stats
	stays_unloaded "${NOBODY[@]}" ibat -j path 192.0.2.2
	equal "$(</tmp/stderr)" \
		'ibat: the ib_at module is not loaded; root can load it with "modprobe ib_at"'
}

test_root_does_not_load_it_by_looking_on() {
	local command

	for command in doctor 'doctor 192.0.2.2' stats monitor failures local interfaces \
		'cache show 192.0.2.2' 'cache flush'; do
		# shellcheck disable=SC2086
		stays_unloaded timeout 20 ibat -j $command
	done
}

test_roots_look_ups_load_it() {
	local command

	for command in 'resolve 192.0.2.2' 'path 192.0.2.2' "verify 192.0.2.2 $(gid_of b)" \
		"mac $(gid_of b)"; do
		unload ib_at
		# shellcheck disable=SC2086
		answers a $command
		contains "$ANSWER" "$(gid_of b)"
	done
}

test_wrong_usage_loads_nothing() {
	unload ib_at
	ask a path 192.0.2.2 timeout soon
	equal "$STATUS" 2
	fails test -e /sys/module/ib_at
}

test_a_blacklist_keeps_even_roots_look_up_from_loading_it() {
	mkdir -p /run/modprobe.d
	echo 'blacklist ib_at' >/run/modprobe.d/ib_at.conf
	trap 'rm /run/modprobe.d/ib_at.conf' EXIT
	stays_unloaded ibat -j path 192.0.2.2
}

test_an_older_module_is_named() {
	unload ib_at
	insmod /modules/old_family.ko
	trap 'rmmod old_family' EXIT
	refuses module-too-old a path 192.0.2.2
	contains "$(</tmp/stderr)" 'modprobe -r ib_at'
	refuses module-too-old a stats
	finds warning:module-too-old:ib_at a
	finds fault:module-too-old:ib_at a 192.0.2.2
}

# The other scenarios need a guest where modprobe cannot find the module.
eval "common_$(declare -f teardown)"
teardown() {
	rm "$INSTALLED"
	depmod
	common_teardown
}
