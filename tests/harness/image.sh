# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guest's initramfs, in three archives: Debian's programs, the kernel's
# modules, and what we build. The first two are cached.

entries() { grep -v '^#' "$TOP/tests/guest/$1"; }

# archive TREE FILE
archive() { (cd "$1" && find . | cpio --quiet -o -H newc -R 0:0 >"$2"); }

unpack_debian() {
	local dir=$1

	shift
	say "Unpacking the guest's programs (OpenSM and others) into $dir"
	private_apt apt-get -qq update
	unpack "$dir" --with-deps "$@"
}

# copy_programs TREE DEBIAN LIST: with the shared libraries that they need.
copy_programs() {
	local tree=$1 debian=$2 path libraries

	libraries=$debian/lib/x86_64-linux-gnu:$debian/usr/lib/x86_64-linux-gnu
	mkdir -p "$tree"/{usr/{bin,sbin,lib},lib64}
	ln -s usr/bin usr/sbin usr/lib "$tree"
	cp "$debian/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" "$tree/lib64"
	for path in $(entries "$3" | cut -f2-); do
		mkdir -p "$tree${path%/*}"
		if [[ -d $debian$path ]]; then
			cp -r "$debian$path" "$tree$path"
		else
			cp -L "$debian$path" "$tree$path"
		fi
		{ LD_LIBRARY_PATH=$libraries find "$tree$path" -type f \( -path "$tree$path" -o \
			-name '*.so' \) -exec ldd {} + 2>/dev/null || true; } |
			awk '$2 == "=>" && $3 ~ "^/" { print $3 }' | sort -u |
			xargs -r cp -L -t "$tree/usr/lib"
	done
}

# Loading every test of rdma-core, or compiling Python, would take minutes under emulation.
pack_user_programs() {
	local tree=$1/tree tests=$1/tree/usr/share/doc/rdma-core/tests

	copy_programs "$tree" "$2" user-programs
	# libfabric needs the name that update-alternatives would make.
	ln -s libpsm1/libpsm_infinipath.so.1.16 "$tree/usr/lib/libpsm_infinipath.so.1"
	gunzip "$tests"/*.gz
	find "$tests" -name 'test_*' ! -name test_rdmacm.py -delete
	rm -r "$tree"/usr/lib/python3.11/config-*
	/usr/bin/python3 -m compileall -q --invalidation-mode unchecked-hash "$tree/usr"
	archive "$tree" "$1/cpio"
}

pack_programs() {
	local tree=$1/tree name

	copy_programs "$tree" "$2" programs
	mkdir -p "$tree"/{dev,proc,sys,run,tmp,etc,mnt,var/log}
	for name in modprobe insmod rmmod lsmod modinfo depmod; do
		ln -s kmod "$tree/bin/$name"
	done
	for name in $("$tree/bin/busybox" --list); do
		[[ -e $tree/bin/$name || -e $tree/sbin/$name ]] ||
			ln -s busybox "$tree/bin/$name"
	done
	# The kernel runs /sbin/modprobe.
	ln -s ../bin/kmod "$tree/sbin/modprobe"
	archive "$tree" "$1/cpio"
}

pack_modules() {
	local tree=$1/tree kernel=$2 release file

	release=$(ls "$kernel/lib/modules")
	mkdir -p "$tree/usr/lib/modules/$release"
	# shellcheck disable=SC2046
	{ /sbin/modprobe -d "$kernel" -S "$release" -C /dev/null -qa --show-depends \
		$(entries modules) || true; } | awk '$1 == "insmod" { print $2 }' | sort -u |
		while read -r file; do
			cp "$file" "$tree/usr/lib/modules/$release"
		done
	# Decompressing is slow under emulation.
	find "$tree" -name '*.xz' -exec unxz {} +
	cp "$kernel/lib/modules/$release"/modules.{order,builtin*} "$tree/usr/lib/modules/$release"
	/sbin/depmod -b "$tree/usr" "$release"
	archive "$tree" "$1/cpio"
}

# image FILE KERNEL_DIR BUILD_DIR [OVERLAY]
image() {
	local file=$1 kernel=$2 build=$3 tree=$1.tree packages debian programs modules

	mapfile -t packages < <(entries programs | cut -f1 | sort -u)
	debian=$(cached debian "${packages[*]}" unpack_debian "${packages[@]}")
	programs=$(cached programs "$(entries programs; declare -f copy_programs pack_programs)" \
		pack_programs "$debian")
	modules=$(cached "modules-${kernel##*/}" \
		"$(entries modules; stat -Lc %Y "$kernel/vmlinuz")" pack_modules "$kernel")

	mkdir -p "$tree"/{usr/bin,modules}
	cp -r "$TOP/tests" "$tree"
	ln -s tests/guest/init "$tree/init"
	find "$build" -name '*.ko' -exec cp -t "$tree/modules" {} +
	find "$tree/modules" -name '*.ko' -exec strip --strip-debug {} +
	for program in tools/ibat tests/peer/{ats_peer,raw_netlink,on_terminal,netns.so}; do
		[[ ! -e $build/$program ]] || cp "$build/$program" "$tree/usr/bin"
	done
	[[ ! ${4-} ]] || cp -r "$4/." "$tree"
	archive "$tree" "$file.ours"
	cat "$programs/cpio" "$modules/cpio" "$file.ours" >"$file"
}

# add_user_programs FILE: to an image. They are large, and would slow every other boot.
add_user_programs() {
	local packages debian programs

	need python3
	mapfile -t packages < <(entries user-programs | cut -f1 | sort -u)
	debian=$(cached debian-user "${packages[*]}" unpack_debian "${packages[@]}")
	programs=$(cached user-programs \
		"$(entries user-programs; declare -f copy_programs pack_user_programs)" \
		pack_user_programs "$debian")
	cat "$programs/cpio" >>"$1"
}
