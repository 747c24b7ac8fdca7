# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The fabric of "make demo" and "make shell".

# shellcheck source=tests/guest/lib.sh
. /tests/guest/lib.sh
# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh

three_hosts() {
	local name number=0

	echo "Linux $(uname -r) is up. Starting OpenSM and three hosts on one switch:"
	load_modules
	for name in a b c; do
		host $name
	done
	sm_start sm
	for name in a b c; do
		number=$((number + 1))
		up $name ib0 192.0.2.$number/24 2001:db8::$number/64
		echo "  $name  192.0.2.$number  2001:db8::$number  GID $(gid_of $name)"
	done
	published a b c
}
