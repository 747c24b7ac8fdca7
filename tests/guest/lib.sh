# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Building a fabric in the guest: HCAs, hosts and subnet managers.

# shellcheck source=tests/guest/assert.sh
. /tests/guest/assert.sh
# shellcheck source=tests/guest/ibat.sh
. /tests/guest/ibat.sh

enable -f /usr/bin/netns.so netns

FABRIC=/sys/kernel/debug/ib_fabric

ctl() {
	[[ $1 != sa || $2 == @(only|clear) ]] || : >/run/sa_fault
	echo "$*" >$FABRIC/ctl
}

# For ib_at an outage lasts until its next send is answered, which comes after a random gap.
sa_recovers() {
	[[ ! -e /sys/module/ib_at ]] || eventually 200 counter_is sa_posted 0
}

# pick WORD...: sets PICK to one of them. A subshell would not advance RANDOM.
# shellcheck disable=SC2034
pick() { PICK=${*:RANDOM % $# + 1:1}; }

load_modules() {
	insmod /modules/ib_fabric.ko
	insmod /modules/ib_at.ko
}

# on HOST COMMAND...
on() {
	local status=0

	netns "/run/netns/$1" || return
	"${@:2}" || status=$?
	netns /proc/1/ns/net
	return $status
}

write_to() { echo "$2" >"$1"; }

# sysctl_on HOST PATH VALUE, with PATH below /proc/sys/net
sysctl_on() { on "$1" write_to "/proc/sys/net/$2" "$3"; }

namespace() {
	ip netns add "$1"
	[[ ! -e /proc/sys/net/ipv6 ]] || sysctl_on "$1" ipv6/conf/default/accept_dad 0
	on "$1" ip link set lo up
}

# close_neighbour_table HOST: until the test ends, no new IPv4 neighbour fits.
close_neighbour_table() {
	local last

	trap 'echo 1024 >/proc/sys/net/ipv4/neigh/default/gc_thresh3' EXIT
	ip -all netns exec ip neigh flush nud all >/dev/null
	echo 0 >/proc/sys/net/ipv4/neigh/default/gc_thresh3
	# Each old entry that the kernel can still collect, in any namespace, lets a new one in.
	for last in {130..250}; do
		ip -n "$1" neigh add "192.0.2.$last" dev ib0 nud none 2>/dev/null || return 0
	done
	fail 'the neighbour table goes on taking entries'
}

# interface_of HCA [PORT]: its IPoIB interface, while in the initial namespace.
interface_of() {
	local path

	for path in "/sys/class/infiniband/$1/device/net/"*; do
		if [[ $(<"$path/dev_port") == $((${2:-1} - 1)) ]]; then
			echo "${path##*/}"
			return
		fi
	done
	return 1
}

# give HCA PORT HOST NAME: move a port's interface to a host.
give() { ip link set "$(interface_of "$1" "$2")" netns "$3" name "$4"; }

# host NAME [PORTS [GUID]]: an HCA and a namespace of that name, with ib0 (and ib1).
host() {
	local port

	ctl add hca "$1" "${2:-1}" "${@:3}"
	namespace "$1"
	for ((port = 1; port <= ${2:-1}; port++)); do
		give "$1" "$port" "$1" "ib$((port - 1))"
	done
}

has_carrier() { [[ $(ip -n "$1" link show "$2") == *LOWER_UP* ]]; }

# up HOST INTERFACE [ADDRESS/PREFIX...]: returns once IPoIB has joined its group.
up() {
	local address

	ip -n "$1" link set "$2" up
	eventually 30 has_carrier "$1" "$2"
	for address in "${@:3}"; do
		ip -n "$1" address add "$address" dev "$2"
	done
}

# port_attr HCA PORT FILE
port_attr() { echo "$(<"/sys/class/infiniband/$1/ports/$2/$3")"; }
port_active() { [[ $(<"/sys/class/infiniband/$1/ports/${2:-1}/state") == *ACTIVE ]]; }
lid_of() { echo $(($(<"/sys/class/infiniband/$1/ports/${2:-1}/lid"))); }

guid_of() {
	local gid

	gid=$(port_attr "$1" "${2:-1}" gids/0)
	gid=${gid:20}
	echo "0x${gid//:/}"
}

# sm_start [HCA [OPTION...]]: OpenSM on that HCA (sm), which is added if need be.
# Its files are in /tmp/sm/HCA. It reads /tmp/sm/*.conf if they exist.
sm_start() {
	local hca=${1:-sm} dir

	dir=/tmp/sm/$hca
	[[ -e /sys/class/infiniband/$hca ]] || ctl add hca "$hca" 1
	mkdir -p "$dir"
	touch /tmp/sm/opensm.conf
	OSM_TMP_DIR=$dir OSM_CACHE_DIR=$dir opensm -g "$(guid_of "$hca")" -f "$dir/log" \
		-F /tmp/sm/opensm.conf -P /tmp/sm/partitions.conf -Y /tmp/sm/qos-policy.conf \
		--prefix_routes_file /tmp/sm/prefix-routes.conf "${@:2}" >"$dir/output" 2>&1 &
	echo $! >"$dir/pid"
	disown
	eventually 120 grep -qE 'Entering (MASTER|STANDBY)' "$dir/output"
	eventually 120 port_active "$hca"
}

# sm_conf NAME: write /tmp/sm/NAME.conf from standard input.
sm_conf() {
	mkdir -p /tmp/sm
	cat >"/tmp/sm/$1.conf"
}

process_stopped() {
	local thread

	for thread in "/proc/$1"/task/*; do
		[[ $(<"$thread/stat") == *') T '* ]] || return
	done
}

# sm_signal SIGNAL [HCA]: HUP rereads the files and sweeps; STOP silences. The other
# threads run on until one has taken a STOP.
sm_signal() {
	local pid

	pid=$(<"/tmp/sm/${2:-sm}/pid")
	kill "-$1" "$pid"
	[[ $1 != STOP ]] || eventually 30 process_stopped "$pid"
}

process_gone() { [[ ! -e /proc/$1/exe ]]; }

# sm_stop [HCA]: as a crash would.
sm_stop() {
	local file=/tmp/sm/${1:-sm}/pid

	sm_signal KILL "${1:-sm}"
	eventually 30 process_gone "$(<"$file")"
	rm "$file"
}

# move_lid HCA LID [SM_OPTION...]: restart the SM, which gives that port another LID.
move_lid() {
	sm_stop sm
	sed -i "/^$(guid_of "$1") /d" /tmp/sm/sm/guid2lid
	printf '\n%s 0x%04x 0x%04x\n' "$(guid_of "$1")" "$2" "$2" >>/tmp/sm/sm/guid2lid
	sm_start sm "${@:3}"
	eventually 30 sa_knows_lid "$2"
	equal "$(lid_of "$1")" "$2"
}

sa_knows_lid() { contains "$(saquery -C sm --src-to-dst "$(lid_of sm):$1")" PathRecord; }

# replace_hca HOST GUID ADDRESS/PREFIX...: with no gratuitous ARP.
replace_hca() {
	ctl del "$1"
	ctl add hca "$1" 1 "$2"
	give "$1" 1 "$1" ib0
	up "$1" ib0 "${@:3}"
}

# unheard HCA COMMAND...: port 1 of that HCA gets no event meanwhile.
unheard() {
	ctl mute "$1" 1 1
	"${@:2}"
	sleep 1
	ctl mute "$1" 1 0
}

# sa_count HCA PORT ATTRIBUTE [METHOD [MASK_BITS]]: requests since sa_reset.
sa_count() {
	local hca port attribute method mask count sum=0

	while read -r hca port attribute method mask count; do
		[[ $hca == "$1" ]] || continue
		if ((port == $2 && attribute == $3 && method == ${4:-method} &&
			(mask & ${5:-0}) == ${5:-0})); then
			sum=$((sum + count))
		fi
	done <$FABRIC/sa_counts
	echo "$sum"
}

# probes HCA [FIELD]: how many port 1 has sent since sa_reset; or the latest's slid, dlid,
# pkey or sl.
# shellcheck disable=SC2034
probes() {
	local hca port count slid dlid pkey sl name=${2:-count}

	while read -r hca port count slid dlid pkey sl; do
		[[ $hca/$port != "$1/1" ]] || { echo "${!name}" && return; }
	done <$FABRIC/probes
	echo 0
}

sa_reset() { echo >$FABRIC/sa_counts; }

# unload MODULE...: those that are loaded.
unload() {
	local module

	for module; do
		[[ ! -e /sys/module/$module ]] || rmmod "$module"
	done
}

# IPoIB leaves its groups slowly without an SM, so the SMs go last.
teardown() {
	local path

	for path in /tmp/sm/*/pid; do
		[[ ! -e $path ]] || kill -CONT "$(<"$path")" || rm "$path"
	done
	unload ib_at_sample_{sdp,kdapl,rdma_cm,cm_client,cm_listener,failover}
	unload ib_at_watcher ib_at_cm_user ib_at_stress
	unload rdma_cm_load ib_at_ulp ib_at
	# IPoIB warns if an interface goes while it handles a port event. The storm covers that.
	for path in /sys/class/infiniband/*/ports/*; do
		path=${path#/sys/class/infiniband/}
		[[ $path == \** ]] || ctl mute "${path%%/*}" "${path##*/}" 1
	done
	sleep 2
	for path in /sys/class/infiniband/*; do
		[[ ! -e $path || -e /tmp/sm/${path##*/}/pid ]] || ctl del "${path##*/}"
	done
	ip -all netns delete
	for path in /tmp/sm/*/pid; do
		path=${path%/pid}
		[[ ! -e $path ]] || sm_stop "${path##*/}"
	done
	unload ib_fabric
	rm -rf /tmp/*
	# These are for all namespaces together, so the next scenario would inherit them.
	echo 512 >/proc/sys/net/ipv4/neigh/default/gc_thresh2
	echo 1024 >/proc/sys/net/ipv4/neigh/default/gc_thresh3
}
