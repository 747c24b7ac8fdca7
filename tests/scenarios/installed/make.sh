# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# "make install".

# shellcheck source=tests/scenarios/installed/common.sh
. /tests/scenarios/installed/common.sh

test_a_clone_installs_with_make() {
	# Debug information is slow to make under emulation.
	make -C $CLONE "-j$(nproc)" CONFIG_DEBUG_INFO= install
	installed_under /usr/local
	fails systemctl is-enabled ibat-metrics.timer
	cmp /usr/local/share/doc/ib_at/modprobe.conf $CLONE/packaging/modprobe.conf
	cmp /usr/local/share/doc/ib_at/CHANGELOG.md $CLONE/CHANGELOG.md
	equal "$(fails systemctl is-enabled ib_at)" disabled
}

test_the_installed_module_answers() {
	main_job
}

test_a_ulp_builds_against_the_install_and_connects() {
	ulp_connects
}

test_make_uninstall_leaves_nothing() {
	unload ib_at_sample_sdp ib_at
	make -C $CLONE uninstall
	nothing_is_left
}

test_the_module_has_the_version_of_the_packages() {
	prints "$(version)" modinfo -F version $CLONE/ib_at.ko
}
