# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The RPMs. No package of this root is in rpm's database, hence --nodeps.

# shellcheck source=tests/scenarios/installed/common.sh
. /tests/scenarios/installed/common.sh

test_the_packages_install_through_dkms() {
	says "RDMA stack: the kernel's own" rpm --install --nodeps /srv/rpms/*.rpm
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
	loads_at_boot_once_enabled /usr/lib/systemd/system
}

# upgrade NAME VERSION: the module of these packages has NAME for its description.
upgrade() {
	rpm --upgrade --nodeps "/srv/$1"/*.rpm
	dkms_has "$2"
	prints "$1" modinfo -F description ib_at
	prints enabled systemctl is-enabled ib_at
}

test_a_new_release_replaces_the_module() {
	upgrade new-release "$(version)"
}

test_a_new_version_replaces_the_module() {
	upgrade new-version "9$(version)"
}

# Like NVIDIA's, this stack is a DKMS module that sorts after ib_at, and whose build
# leaves its headers in /usr/src/ofa_kernel.
test_dkms_builds_a_vendor_stack_first_and_then_uses_it() {
	local source=/usr/src/mlnx-ofa_kernel-1 headers

	headers=/usr/src/ofa_kernel/x86_64/$(uname -r)
	mkdir $source
	# It is never loaded, so any module will do.
	cp /modules/ib_fabric.ko $source/ib_core.ko
	cat >$source/dkms.conf <<-EOF
		PACKAGE_NAME=mlnx-ofa_kernel PACKAGE_VERSION=1 AUTOINSTALL=yes CLEAN=true
		BUILT_MODULE_NAME=ib_core DEST_MODULE_LOCATION=/updates
		MAKE="mkdir -p $headers/include/rdma && touch $headers/Module.symvers"
	EOF
	dkms add mlnx-ofa_kernel/1
	dkms unbuild "ib_at/9$(version)"
	# DKMS would take it for the kernel's own, as neither has a version.
	says "RDMA stack: $headers" dkms autoinstall --force
	dkms remove mlnx-ofa_kernel/1 --all
	rm -r $source /usr/src/ofa_kernel
}

test_removing_the_packages_leaves_nothing() {
	rpm --erase ib-at-devel ib-at-dkms ibat
	nothing_is_left
}
