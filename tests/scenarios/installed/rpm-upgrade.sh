# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# From the latest release's RPMs to these.

# shellcheck source=tests/scenarios/installed/upgrade.sh
. /tests/scenarios/installed/upgrade.sh

test_the_released_packages_run() {
	released_packages_run rpm --install --nodeps /srv/released/rpms/*.rpm
}

test_the_upgrade_leaves_the_module_running() {
	upgrade_leaves_the_module_running rpm --upgrade --nodeps /srv/rpms/*.rpm
}

test_a_reload_keeps_the_settings_and_the_records() {
	reload_keeps_settings_and_records
}

test_removing_the_packages_leaves_nothing_of_either_release() {
	unload ib_at
	rm $CONFIGURATION
	rpm --erase ib-at-devel ib-at-dkms ibat
	nothing_is_left
}
