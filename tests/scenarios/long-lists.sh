# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A long list does no harm, with the kernel's default neighbour limits.
#
#   a --- switch --- b, which answers for 10.0.0.0 to 10.0.7.255; the rest of that /16 is dead.
#   c and d use the same neighbour table meanwhile.

# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

setup() {
	param ats_publish 0
	host a
	host b
	host c
	host d
	sm_start
	up a ib0 10.0.255.1/16
	up b ib0 10.0.255.2/16
	ip -n b route add local 10.0.0.0/21 dev lo
	up c ib0 192.0.2.3/24
	up d ib0 192.0.2.4/24
	equal "$(</proc/sys/net/ipv4/neigh/default/gc_thresh3)" 1024
}

# hosts COUNT: every third is dead. None is 10.0.0.0, which Linux before 5.14 takes for a broadcast.
hosts() {
	awk -v count="$1" 'BEGIN {
		for (i = 0; i < count; i++) {
			n = i % 3 == 2 ? 4096 + dead++ : ++living
			printf "10.0.%d.%d\n", n / 256, n % 256
		}
	}' >/tmp/hosts
}

# Entries that the kernel could not free.
pinned() { ip -n a neigh show nud incomplete nud reachable nud delay nud probe | wc -l; }

# beside PID: until it ends, c reaches d anew each second, and a has at most its share.
beside() {
	local rounds=0

	while kill -0 "$1" 2>/dev/null; do
		between "$(pinned)" 0 384
		ip -n c neigh flush dev ib0
		ip -n d neigh flush dev ib0
		# ib_core can miss a quick ARP reply, and then finds it only at this time-out.
		ulp c run way=cm dst=192.0.2.4 timeout=1000
		has ok=1
		on c ping -qc1 -W1 192.0.2.4 >/dev/null
		sleep 1
		rounds=$((rounds + 1))
	done
	between $rounds 3 1000
}

test_entries_that_were_valid_stay_so() {
	local hwaddr

	hwaddr=$(hwaddr_of b ib0)
	printf "neigh add %s dev ib0 lladdr $hwaddr nud stale\n" 10.0.{6,7}.{1..150} | ip -n a -batch -
	answers a resolve '10.0.[6-7].[1-150]'
	equal "$(ip -n a neigh show nud failed)" ''
	ip -n a neigh flush dev ib0
}

test_doctor_finds_exactly_the_dead_among_3000() {
	hosts 3000
	on a ibat doctor file /tmp/hosts >/tmp/report 2>/dev/null &
	beside $!
	contains "$(</tmp/report)" '3000 peers: 2000 without a fault, 1000 with one, 0 not checked'
	equal "$(awk '$1 == "fault" && $2 == "neighbour" { print $3 }' /tmp/report)" \
		"$(awk 'NR % 3 == 0' /tmp/hosts)"
}

test_doctors_own_look_ups_are_no_failures() {
	sleep 10
	answers a failures
	equal "$ANSWER" '[]'
	equal "$(counter failed_no_arp_reply)" 0
}

test_look_up_that_gives_up_leaves_rdma_cm_its_retries() {
	local delays

	for delays in '0.1 0' '0 0.1'; do
		ip -n c neigh flush dev ib0
		ctl arp drop 1
		(sleep "${delays% *}" && on c ibat resolve 192.0.2.4 timeout 500 2>/dev/null) &
		sleep "${delays#* }"
		ulp c run way=cm dst=192.0.2.4 timeout=5000
		has ok=1
	done
}

# It ends when all have, since they may finish in any order.
four_users_resolve_dead_hosts() {
	local user

	for user in 1 2 3 4; do
		on a setpriv --reuid 100$user ibat resolve "10.0.10$user.[0-255]" timeout 1000 \
			2>/tmp/errors.$user &
	done
	wait
}

test_several_users_share_one_part_of_the_table() {
	sleep 60
	four_users_resolve_dead_hosts &
	sleep 0.5
	between "$(pinned)" 128 128
	answers a resolve 10.0.0.1 timeout 100
	beside $!
	wait
	equal "$(cat /tmp/errors.* | grep -c 'no ARP reply')" 1024
}

test_user_that_finds_no_room_is_told_so() {
	nsenter --net=/run/netns/a setpriv --reuid 1001 ibat resolve '10.0.101.[0-255]' timeout 600000 &
	trap 'kill $!' EXIT
	eventually 5 pending_is 128
	ANSWER=$(on a "${NOBODY[@]}" ibat -j resolve 10.0.5.5 2>/dev/null) || true
	has reason=neighbours-full
}

test_killed_list_gives_its_entries_back() {
	eventually 5 pending_is 0
	equal "$(ip -n a neigh show nud incomplete)" ''
	on a "${NOBODY[@]}" ibat resolve 10.0.5.5
}

test_users_long_list_is_paced() {
	ctl add ports 1000
	eventually 60 answers a path gid fe80::2:c904:0:3e8 fresh
	printf 'fe80::2:c904:0:%x\n' {1..1000} >/tmp/gids
	on a "${NOBODY[@]}" ibat path gid file /tmp/gids >/tmp/paths
	equal "$(grep -o 'fe80[:0-9a-f]*' /tmp/paths)" "$(</tmp/gids)"
}
