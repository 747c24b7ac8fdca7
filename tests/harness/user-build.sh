# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Building files of the module for user space, unchanged and against the kernel's own headers.

# set_cflags KERNEL FLAG...: as Kbuild's, but ASan must see the plain string functions.
set_cflags() {
	local common=("$1"/usr/src/linux-headers-*-common) dir

	CFLAGS=(-std=gnu11 -O1 -gline-tables-only -nostdinc -fno-strict-aliasing -funsigned-char
		-fshort-wchar -Wall -Werror -Wno-pointer-sign -Wno-gnu -Wno-address-of-packed-member
		-D__KERNEL__ -D__NO_FORTIFY -D__DISABLE_EXPORTS '-DKBUILD_MODNAME="ib_at"'
		"${@:2}")
	for dir in arch/x86/include{,/generated}{,/uapi} include{,/generated}{,/uapi}; do
		CFLAGS+=(-isystem "${common[0]}/$dir" -isystem "$1/build/$dir")
	done
}

# The kernel's share: its headers, precompiled as they take most of the time,
# and the library code that our files call.
build_kernel() {
	local dir=$1 core=$2/drivers/infiniband/core

	printf '#include <%s.h>\n' linux/{compiler-version,kconfig,compiler_types} \
		net/{ipv6,netlink} rdma/{ib_mad,ib_pack,ib_sa} >"$dir/kernel.h"
	clang-14 "${CFLAGS[@]}" -x c-header "$dir/kernel.h" -o "$dir/kernel.pch"
	{
		printf '#include "%s"\n' "$core/packer.c" "$2/lib/find_bit.c"
		sed -n -e '/^#define PATH_REC_FIELD/,/^};/p' \
			-e '/^void ib_sa_\(un\)\?pack_path(/,/^}/p' "$core/sa_query.c"
	} >"$dir/kernel.c"
	clang-14 "${CFLAGS[@]}" -w -fno-sanitize=undefined -ffunction-sections \
		-include-pch "$dir/kernel.pch" -c "$dir/kernel.c" -o "$dir/kernel.o"
}

# user_build_base NAME FLAG...: sets CFLAGS; BASE to the folder of kernel.pch and kernel.o; and
# BASE_KEY to all that those depend on.
# shellcheck disable=SC2034
user_build_base() {
	local kernel source

	kernel=$("$TOP/tests/harness/kernel" 6.12)
	source=$("$TOP/tests/harness/kernel" source)
	set_cflags "$kernel" "${@:2}"
	BASE_KEY=$(clang-14 --version && stat -c %y "$kernel/.key" "$source/.key" &&
		declare -p CFLAGS && declare -f build_kernel)
	BASE=$(cached "$1-kernel" "$BASE_KEY" build_kernel "$source")
}
