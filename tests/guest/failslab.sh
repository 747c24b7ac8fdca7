# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Making allocations fail, on a kernel with CONFIG_FAILSLAB.

FAILSLAB=/sys/kernel/debug/failslab
# How many allocations failslab has counted. It cannot be told to start again.
COUNTED=/run/failslab-count

failslab() { echo "$2" >"$FAILSLAB/$1"; }

# fail_under START END: only allocations with an address of that range on their stack.
fail_under() {
	failslab require-start "$1"
	failslab require-end "$2"
	failslab ignore-gfp-wait N
	failslab verbose 0
}

fail_under_ib_at() {
	local sections=/sys/module/ib_at/sections

	fail_under "$(<$sections/.text)" "$(<$sections/.exit.text)"
}

# A module's address is not known before it loads, but that of its caller is.
fail_under_module_init() {
	local range

	mapfile -t range < <(grep -m1 -A1 ' do_one_initcall$' /proc/kallsyms | cut -d' ' -f1)
	fail_under "0x${range[0]}" "0x${range[1]}"
}

# fail_some PERCENT: at random, from now on.
fail_some() {
	failslab interval 1
	failslab times -1
	failslab probability "$1"
}

# fail_only N: the Nth allocation from now, and no other.
fail_only() {
	local count=0

	[[ ! -e $COUNTED ]] || count=$(<$COUNTED)
	# An interval of 1 is not counted.
	((count + $1 == 1)) || echo $((count + $1)) >$COUNTED
	failslab interval $((count + $1))
	failslab times 1
	failslab probability 100
}

has_failed() { (($(<$FAILSLAB/times) == 0)); }

# Spend a failure that nothing has met, so that the count is right again.
spend_failure() {
	local start end

	start=$(<$FAILSLAB/require-start) end=$(<$FAILSLAB/require-end)
	fail_under_ib_at
	until has_failed; do
		ibat mac fe80::1 &>/dev/null || true
	done
	fail_under "$start" "$end"
}
