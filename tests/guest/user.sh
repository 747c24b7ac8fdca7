# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Programs that use verbs, and ibacm.

user_verbs() {
	modprobe -a ib_uverbs rdma_ucm
	mkdir -p /dev/shm
}

# ibacm_start HCA...: one daemon, with a cache for each. These settings are the manual's.
ibacm_start() {
	local hca

	for hca; do
		echo "$hca $hca 1 default"
	done >/tmp/ibacm_addr.cfg
	cat >/tmp/ibacm_opts.cfg <<-EOF
		log_file /tmp/ibacm.log
		lock_file /tmp/ibacm.pid
		log_level 0
		server_mode unix
		route_prot sa
		route_timeout -1
		loopback_prot local
		sa_depth 64
		resolve_depth 64
		send_depth 64
	EOF
	# Else a burst overflows its socket, and the kernel asks the SA for the rest.
	echo $((64 << 20)) >/proc/sys/net/core/rmem_default
	ibacm -P -A /tmp/ibacm_addr.cfg -O /tmp/ibacm_opts.cfg &>/tmp/ibacm.output &
	disown
	eventually 120 test -S /run/ibacm-unix.sock
	eventually 30 has_path_listener
	# Its multicast joins.
	sleep 5
}

# under stock|ibacm|ib_at 'HCA...' COMMAND...: run it with that local service for those HCAs.
under() {
	# shellcheck disable=SC2086
	case $1 in
	ibacm) ibacm_start $2 ;;
	ib_at) param local_service 1 ;;
	esac
	"${@:3}"
	[[ $1 != ibacm ]] || ibacm_stop
	param local_service 0
}

# Of NETLINK_RDMA, in the local service's group.
has_path_listener() { awk '$2 == 20 && $4 == 4 { found = 1 } END { exit !found }' /proc/1/net/netlink; }

ibacm_stop() {
	local pid

	pid=$(</tmp/ibacm.pid)
	kill -KILL "$pid"
	eventually 30 process_gone "$pid"
	eventually 30 fails has_path_listener
	rm /run/ibacm-unix.sock
}
