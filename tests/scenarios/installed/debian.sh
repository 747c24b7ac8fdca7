# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Installing, using and removing ib_at as its manual says, on a Debian 12 root.
# tests/harness/packages runs this, and brings the packages and the repository.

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
	files >/tmp/files
}

version() { sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $CLONE/dkms.conf; }

# installed_under PREFIX
installed_under() {
	equal "$(type -p ibat)" "$1/bin/ibat"
	zcat -f "$1"/share/man/man8/ibat.8* | cmp - $CLONE/tools/ibat.8
	cmp "$1/share/bash-completion/completions/ibat" $CLONE/tools/ibat.bash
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
	equal "$(wc -l <<<"$lines")" 5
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

test_the_packages_install_through_dkms() {
	dpkg -i /srv/debs/*.deb
	equal "$(dkms status)" "ib_at/$(version), $(uname -r), x86_64: installed"
	contains "$(modinfo -F signer ib_at)" DKMS
	installed_under /usr
	cmp /usr/share/doc/ib-at-dkms/examples/modprobe.conf $CLONE/packaging/modprobe.conf
}

test_the_packaged_module_answers() {
	main_job
}

test_a_ulp_builds_against_the_packages_and_connects() {
	ulp_connects
}

test_removing_the_packages_leaves_nothing() {
	unload ib_at_sample_sdp ib_at
	dpkg --remove ib-at-dev ib-at-dkms ibat
	nothing_is_left
}

test_a_clone_installs_with_make() {
	# Debug information is slow to make under emulation.
	make -C $CLONE "-j$(nproc)" CONFIG_DEBUG_INFO= install
	installed_under /usr/local
	cmp /usr/local/share/doc/ib_at/modprobe.conf $CLONE/packaging/modprobe.conf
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
