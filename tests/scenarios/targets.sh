# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Whatever an operator has in hand names a peer, or the place to ask from.
#
#   a, with two ports; b; and t, which works only on a child interface in partition 0x8010.
#   All are members of 0x0020 too, which has no interface.

# shellcheck source=tests/guest/routing.sh
. /tests/guest/routing.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

B_GID=fe80::2:c903:0:b00
T_GID=fe80::2:c903:0:c00

setup() {
	sm_conf partitions <<-EOF
		Default=0x7fff, ipoib: ALL=limited, SELF=full, 0x2c90300000b00=full;
		Tenant=0x0010, ipoib: ALL=full;
		Bare=0x0020: ALL=full;
	EOF
	host a 2 0x0002c90300000a00
	host b 1 0x0002c90300000b00
	host t 1 0x0002c90300000c00
	sm_start sm --lmc 1
	sysctl_on a ipv4/conf/all/arp_ignore 1
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up a ib1 203.0.113.1/24
	up b ib0 192.0.2.2/24 2001:db8::2/64 203.0.113.2/24
	up t ib0
	child a ib0 8010 198.51.100.1/24
	child t ib0 8010 198.51.100.3/24
	published a b t
}

test_guids_and_gids_are_taken_as_the_rdma_tools_print_them() {
	local guids=(00:02:c9:03:00:00:0b:00 0002:c903:0000:0b00 0002C90300000B00 00-02-C9-03-00-00-0B-00
		fe:80:00:00:00:00:00:00:00:02:c9:03:00:00:0b:00 0xfe800000000000000002c90300000b00
		254:128:00:00:00:00:00:00:00:02:201:03:00:00:11:00
		0xfe80000000000000:0x0002c90300000b00) gid

	for gid in "${guids[@]}"; do
		answers a path "$gid"
		has gid=$B_GID "dlid=$(lid_of b)"
	done
	answers a path gid "${guids[@]}" 2c90300000b00
	equal "$(values dgid | xargs -n1 | uniq -c | xargs)" "9 $B_GID"
	for gid in "${guids[@]:0:2}" $B_GID; do
		healthy b "$gid"
		contains "$ANSWER" "\"subject\":\"$B_GID\",\"message\":\"it publishes 192.0.2.2, and more"
	done
}

test_lid_names_a_peer() {
	local lid

	lid=$(lid_of b)
	answers a path lid "$lid" "$(printf 0x%04x $((lid + 1)))"
	equal "$(values lid), $(values dgid)" "$lid $((lid + 1)), $B_GID $B_GID"
	answers a reverse LID "$lid"
	has gid=$B_GID
	contains "$ANSWER" '"addrs":["192.0.2.2"'
	healthy b lid "$(lid_of a)"
	contains "$ANSWER" "it is $(gid_of a)"
	refuses unknown-lid a path lid 999 "$lid"
	contains "$ANSWER" "\"dgid\":\"$B_GID\""
	finds 'fault:unknown-lid:lid 999' b lid 999
	misuses 'not a unicast LID' path lid 0xc000
	misuses 'needs the word "lid"' path 5
	refuses no-path a path 0x5
	has gid=fe80::5
	contains "$(</tmp/stderr)" 'write "lid" before it'
}

test_pkey_device_port_or_sgid_chooses_where_to_ask() {
	local where

	for where in 'ibdev a port 2' 'ibdev a/2' 'dev a:2' 'port 2' "sgid $(gid_of a 2)" \
		"sgid $(guid_of a 2) pkey 0x7fff"; do
		# shellcheck disable=SC2086
		answers a path gid $B_GID $where
		has dev=ib1 port=2
	done
	answers a path 192.0.2.2 ibdev a/2
	has dev=ib1
	answers a resolve 203.0.113.2 pkey ffff
	has dev=ib1
	answers a reverse $T_GID pkey 0x10
	has 'addrs=["198.51.100.3"]'
	answers a path gid $T_GID pkey 0x8020
	has pkey=$((0x8020)) port=1
	answers a path gid $T_GID pkey 0x20 ibdev a/2
	has pkey=$((0x8020)) port=2 "slid=$(lid_of a 2)"
	refuses no-pkey a path gid $T_GID pkey 0x8099
	refuses no-port a path gid $T_GID ibdev a port 3
	refuses no-interface a path 192.0.2.2 pkey 0x8020
	has 'message=no IPoIB interface has pkey 0x8020'
	misuses 'write 0x8010 or 0x1f4a' path gid $T_GID pkey 8010
}

test_container_reaches_only_the_partitions_of_its_interfaces() {
	local where

	ANSWER=$(on a "${NOBODY[@]}" ibat -j path gid $T_GID pkey 0x8010)
	has dev=ib0.8010
	for where in 'pkey 0x8020' 'ibdev b'; do
		# shellcheck disable=SC2086
		ANSWER=$(on a "${NOBODY[@]}" ibat -j path gid $T_GID $where 2>/dev/null) || true
		has reason=no-interface
	done
	ANSWER=$("${NOBODY[@]}" ibat -j path gid $T_GID ibdev b pkey 0x8020)
	has ibdev=b
}

test_failure_names_the_partition_asked_and_the_others() {
	local others='for others, try dev ib0.8010 (0x8010), pkey 0x8020'

	refuses no-path a path gid $T_GID
	has "message=the SA knows no path on ib0 in partition 0xffff; $others"
	refuses no-record a reverse $T_GID
	has "message=the SA has no ATS record on ib0 in partition 0xffff; $others"
}

test_loopback_address_is_this_hosts_port() {
	local address

	for address in 127.0.0.1 127.1.2.3 ::1; do
		answers a path $address dev ib0.8010
		has dev=ib0.8010 "dlid=$(lid_of a)"
		answers b path $address
		has "src=$address" via=local dgid=$B_GID "dlid=$(lid_of b)"
	done
	answers a resolve 127.0.0.1 from 203.0.113.1
	joins a/2 a/2
	refuses source-not-local a resolve 127.0.0.1 from 203.0.113.9
	namespace empty
	refuses not-infiniband empty resolve 127.0.0.1
}

test_lustre_nid_is_its_address() {
	answers a resolve 192.0.2.2@o2ib 203.0.113.2@O2IB1
	equal "$(values dst)" '192.0.2.2 203.0.113.2'
	misuses 'no NID on InfiniBand' resolve 192.0.2.2@tcp
}

test_all_gives_every_address_of_a_name() {
	printf '%s beta\n' 192.0.2.2 203.0.113.2 >/etc/hosts
	echo 'multi on' >/etc/host.conf
	answers a resolve beta
	equal "$(values name)" beta
	answers a resolve beta all
	equal "$(values dst | xargs -n1 | sort | xargs)" '192.0.2.2 203.0.113.2'
	rm /etc/hosts /etc/host.conf
}

test_host_file_is_read_as_people_save_it() {
	local text

	echo '192.0.2.2 beta' >/etc/hosts
	for text in '192.0.2.2\n2001:db8::2\n' '# rack 1\r\n\r\n  beta # up\r\n2001:db8::2' \
		'\xef\xbb\xbfbeta\r2001:DB8::2\xc2\xa0\r' 'beta slots=4\n2001:db8::2 slots=2\n' \
		'beta:4\n2001:db8::2\n' '"192.0.2.2",2001:db8::2;\n' '192.0.2.2 2001:db8::2' \
		'192.0.2.2\tb b.example\n2001:db8::2 b6\n' \
		'\xff\xfeb\0e\0t\0a\0\r\0\n\x002\x000\x000\x001\0:\0d\0b\x008\0:\0:\x002\0'; do
		printf '%b' "$text" >/tmp/hosts
		answers a resolve file /tmp/hosts
		equal "$(values dst)" '192.0.2.2 2001:db8::2'
	done
	rm /etc/hosts
	answers a path 192.0.2.2 - <<<"$(guid_of b)"
	equal "$(values dgid)" "$B_GID $B_GID"
	answers a reverse lid - <<<"$(lid_of b)"
	has gid=$B_GID
}

test_bad_host_file_is_refused_with_its_place() {
	printf '192.0.2.2\r\n\r\n192.0.2.256\r\n' >/tmp/hosts
	misuses '/tmp/hosts, line 3: "192.0.2.256" is not an IP address' resolve file /tmp/hosts
	misuses 'standard input: it names no peer' resolve - <<<'# nobody'
	misuses 'not text' resolve file /bin/busybox
	misuses 'over 16 MiB' resolve file /dev/zero
	refuses system a resolve file /tmp/none
	has error=ENOENT
}

test_slip_is_named_with_the_nearest_option() {
	misuses 'unknown option "pkye"; the nearest is "pkey"' path gid $B_GID pkye 0x8010
	misuses 'the nearest is "timeout"' path 192.0.2.2 timout 500
	misuses 'the nearest is "timeout"' path 192.0.2.2 --timeout=500
	misuses 'the nearest is "tcp-port"' path 192.0.2.2 tcp_port=4420
	misuses 'the nearest is "dev"' reverse $B_GID device ib0
	misuses 'the nearest is "resolve"' resovle 192.0.2.2
	misuses 'the nearest is "failures"' monitor failure
	misuses 'from 1 to 600000' path 192.0.2.2 timeout 600001
	refuses unknown-host a path frehs 192.0.2.2
	contains "$(</tmp/stderr)" 'the nearest is "fresh"'
	refuses no-scope a path $B_GID
	contains "$(</tmp/stderr)" 'write "gid" before it'
}

test_cache_flush_all_flushes_all() {
	answers a cache flush
	answers a path 192.0.2.2 203.0.113.2
	answers a cache flush all
	has flushed=2
}

test_path_by_gid_needs_no_ipoib() {
	rmmod ib_ipoib
	trap 'modprobe ib_ipoib send_queue_size=64 recv_queue_size=64' EXIT
	answers a path gid $B_GID
	has "dlid=$(lid_of b)"
	answers a path lid "$(lid_of b)" ibdev t
	has ibdev=t dgid=$B_GID
}

test_failure_of_ibat_itself_is_json_too() {
	refuses no-interface a resolve 192.0.2.2 dev ib9
	equal "$ANSWER" \
		'[{"error":"ENODEV","stage":"request","reason":"no-interface","message":"no interface \"ib9\""}]'
	ANSWER=$("${NOBODY[@]}" ibat -j cache flush 2>/dev/null) || true
	has reason=not-permitted
	rmmod ib_at
	refuses module-missing a stats
	refuses module-missing a monitor
}
