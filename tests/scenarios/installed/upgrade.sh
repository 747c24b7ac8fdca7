# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For an upgrade from the latest release's packages, by the steps in operating.md.

# shellcheck source=tests/scenarios/installed/common.sh
. /tests/scenarios/installed/common.sh
# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh

CONFIGURATION=/etc/modprobe.d/ib_at.conf
# Every parameter of that release, and none at its default but ats_publish.
SETTINGS=(ats_publish=1 ats_lease_s=1200 local_service=1 sa_window=4 path_refresh_s=60
	path_ttl_s=300 path_grace_s=30 path_batch=0 path_cache_max=1000 path_confirm_ms=500
	qos_service_ids=0)
RECORDS='0=192.0.2.2 1=192.0.2.3'

settings_are_in_force() {
	local setting

	for setting in "${SETTINGS[@]}"; do
		equal "${setting%=*}=$(tr YN 10 <"$PARAMETERS/${setting%=*}")" "$setting"
	done
}

# released_packages_run INSTALL_COMMAND...
released_packages_run() {
	"$@"
	ctl add hca peer 1
	ip -n b address add 192.0.2.3/24 dev ib0
	printf 'options ib_at %s\n' "${SETTINGS[@]}" | tee $CONFIGURATION >/tmp/configuration
	systemctl enable ib_at ibat-metrics.timer
	main_job
	differs "$(</sys/module/ib_at/version)" "$(version)"
	settings_are_in_force
	eventually 30 holds "$(gid_of b)" "$RECORDS"
}

# upgrade_leaves_the_module_running UPGRADE_COMMAND...
upgrade_leaves_the_module_running() {
	sa_reset
	"$@"
	dkms_has "$(version)"
	installed_under /usr
	cmp $CONFIGURATION /tmp/configuration
	prints $'enabled\nenabled' systemctl is-enabled ib_at ibat-metrics.timer
	differs "$(</sys/module/ib_at/version)" "$(version)"
	holds "$(gid_of b)" "$RECORDS"
	equal "$(ats_deletes b)" 0
}

reload_keeps_settings_and_records() {
	modprobe -r ib_at
	main_job
	equal "$(</sys/module/ib_at/version)" "$(version)"
	settings_are_in_force
	holds "$(gid_of b)" "$RECORDS"
}
