# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The Debian packages.

# shellcheck source=tests/scenarios/installed/common.sh
. /tests/scenarios/installed/common.sh

test_the_packages_install_through_dkms() {
	says "RDMA stack: the kernel's own" dpkg -i /srv/debs/*.deb
	dkms_has "$(version)"
	fails test -e /sys/module/ib_at
	installed_under /usr
	fails systemctl is-enabled ibat-metrics.timer
	cmp /usr/share/doc/ib-at-dkms/examples/modprobe.conf $CLONE/packaging/modprobe.conf
	cmp /usr/share/doc/ib-at-dkms/CHANGELOG.md $CLONE/CHANGELOG.md
}

test_the_packaged_module_answers() {
	main_job
}

test_a_ulp_builds_against_the_packages_and_connects() {
	ulp_connects
}

test_the_module_loads_at_boot_once_enabled() {
	unload ib_at_sample_sdp ib_at
	loads_at_boot_once_enabled /lib/systemd/system
}

test_removing_the_packages_leaves_nothing() {
	dpkg --purge ib-at-dev ib-at-dkms ibat
	nothing_is_left
}
