# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For installing, using and removing ib_at as its manual says, on a Debian 12 root.
# tests/harness/packages runs the scenarios, and brings the packages and the repository.

# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh

PATH=/usr/local/bin:$PATH
CLONE=/tmp/ib_at

load_modules() { insmod /modules/ib_fabric.ko; }

# All that we could leave behind. Not ours: the records of dpkg, the key of
# DKMS, and the standard folders of /usr/local.
files() {
	find / -xdev \( -path /tmp -o -path /var/log -o -path '/var/lib/dpkg/*-old' \) -prune -o \
		! -path '/var/lib/dkms/mok.*' ! \( -type d -path '/usr/local/*' ! -name 'ib*' \) \
		-print | sort
}

setup() {
	host a
	host b
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	git clone -q file:///srv/ib_at.git $CLONE
	# Enterprise Linux has this folder from the start.
	mkdir /usr/share/licenses
	files >/tmp/files
}

version() { sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $CLONE/dkms.conf; }

# installed_under PREFIX
installed_under() {
	equal "$(type -p ibat)" "$1/bin/ibat"
	zcat -f "$1"/share/man/man8/ibat.8* | cmp - $CLONE/tools/ibat.8
	cmp "$1/share/bash-completion/completions/ibat" $CLONE/tools/ibat.bash
	cmp "$1/share/ib_at/alerts.yml" $CLONE/packaging/alerts.yml
	prints '' sh -c 'systemd-analyze verify --man=no ibat-metrics.timer ibat-metrics.service 2>&1'
	cmp "$1/include/ib_at/ib_at_netlink.h" $CLONE/uapi/ib_at_netlink.h
	equal "$(pkg-config --modversion ib_at)" "$(version)"
}

main_job() {
	modprobe ib_at
	published a b
	answers a resolve 192.0.2.2
	has "dgid=$(gid_of b)"
	answers a path 192.0.2.2
	has "dlid=$(lid_of b)"
	answers a reverse "$(gid_of b)"
	contains "$ANSWER" '"192.0.2.2"'
}

build_ulp() {
	local lines

	lines=$(sed -n '/^## Building a ULP/,/^```$/p' $CLONE/Documentation/installing.md |
		sed '1,/^```sh/d; $d')
	equal "$(wc -l <<<"$lines")" 6
	cd "$(mktemp -d)" || return
	cp $CLONE/samples/*.h .
	cp $CLONE/samples/sdp.c ib_at_sample_sdp.c
	bash -ec "${lines//my_ulp/ib_at_sample_sdp}"
	contains "$(modprobe --dump-modversions ib_at_sample_sdp.ko)" ib_at_resolve_path
}

ulp_connects() {
	build_ulp
	insmod ib_at_sample_sdp.ko
	sample_listen sdp b
	equal "$(sample_connect sdp a 192.0.2.2)" 'accepted by 192.0.2.2: 192.0.2.1 is verified'
}

nothing_is_left() {
	files | diff /tmp/files -
	fails grep -w ib_at "/lib/modules/$(uname -r)"/modules.{dep,alias,symbols}
}

# says TEXT COMMAND...: it must succeed.
says() {
	local output

	output=$("${@:2}" 2>&1) || fail "failed: ${*:2}: $output"
	contains "$output" "$1"
}

# dkms_has VERSION
dkms_has() {
	prints "ib_at/$1, $(uname -r), x86_64: installed" dkms status
	contains "$(modinfo -F signer ib_at)" DKMS
	[[ -e /lib/modules/$(uname -r)/updates/ib_at.symvers ]]
}

# systemd as the first process of a namespace, with ib_at.service as it is installed and
# enabled, but empty targets. In place of NVIDIA's openibd is a slow unit that, like it,
# fails if ib_at is loaded.
boot() {
	local units=/tmp/units name

	rm -rf $units
	mkdir -p $units/multi-user.target.wants
	for name in sysinit basic multi-user shutdown; do
		printf '%s\n' '[Unit]' DefaultDependencies=no >$units/$name.target
	done
	printf '%s\n' '[Service]' Type=oneshot RemainAfterExit=yes 'ExecStart=sleep 10' \
		{ExecStart,ExecStop}'=test ! -e /sys/module/ib_at' 'ExecStop=touch /run/stopped' \
		>$units/openibd.service
	ln -s ../openibd.service $units/multi-user.target.wants
	ln -s "$UNIT" $units
	container=test SYSTEMD_UNIT_PATH=$units:/etc/systemd/system \
		unshare --pid --kill-child --mount-proc --cgroup sh -c 'mount -t tmpfs run /run &&
			exec /lib/systemd/systemd --unit=multi-user.target --log-target=null' &
	BOOTED=$!
	trap halt EXIT
	eventually 120 booted systemctl is-active ib_at
}

booted() {
	nsenter "--mount=/proc/$BOOTED/ns/mnt" "--pid=/proc/$BOOTED/ns/pid_for_children" "$@"
}

halt() {
	trap - EXIT
	kill -KILL "$BOOTED"
	wait "$BOOTED" || true
}

# loads_at_boot_once_enabled UNIT_FOLDER: it stays enabled.
loads_at_boot_once_enabled() {
	UNIT=$1/ib_at.service
	cmp "$UNIT" $CLONE/packaging/ib_at.service
	fails systemctl is-enabled ib_at
	systemctl enable ib_at
	# With the real targets and rdma-core's units, which a loop in the order would show in.
	prints '' sh -c 'systemd-analyze verify --man=no ib_at.service multi-user.target 2>&1'

	boot
	eventually 30 booted systemctl is-active openibd
	[[ -e /sys/module/ib_at ]]
	booted systemctl restart openibd
	booted test -e /run/stopped
	eventually 60 booted systemctl is-active ib_at
	[[ -e /sys/module/ib_at ]]
	booted systemctl stop openibd
	fails test -e /sys/module/ib_at
	halt
}
