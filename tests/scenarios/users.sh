# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a user without CAP_NET_ADMIN cannot do to the SA, the kernel's ULPs or other users.
#
#   a --- switch --- b

B_GID=fe80::2:c903:0:b00

setup() {
	host a
	host b 1 0x0002c90300000b00
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	published a b
}

# as_user UID ARGUMENT...: run "ibat -j". Sets ANSWER, with any complaint.
as_user() { ANSWER=$(on a setpriv --reuid "$1" ibat -j "${@:2}" 2>&1 || true); }

# hold UID N: keep 256 look-ups open, while the SA drops them.
hold() {
	nsenter --net=/run/netns/a setpriv --reuid "$1" ibat path gid "fe80::$2:"{1..256} \
		tclass 1 timeout 600000 &
	HOLDERS+=($!)
	eventually 30 pending_is $((${#HOLDERS[@]} * 256))
	sleep 1
}

test_open_look_ups_are_limited_and_starve_nobody() {
	local i HOLDERS=()

	ctl sa only a 1 attr 0x35 mask 0xc00
	ctl sa drop 100
	for i in 1 2 3 4; do
		hold 1000 $i
	done
	as_user 1000 resolve 192.0.2.2
	contains "$ANSWER" '1024 look-ups open'

	ulp a run dst=192.0.2.2 fresh=1 timeout=3000
	has ok=1
	for ((i = 1001; i < 1070; i++)); do
		as_user $i resolve 192.0.2.2
		has dgid=$B_GID
	done

	# Its subordinate IDs have no allowance of their own.
	setpriv --reuid 1000 unshare --user sleep 600 &
	eventually 5 grep -q sleep /proc/$!/comm
	echo '0 100000 1' | tee /proc/$!/{uid,gid}_map
	ANSWER=$(on a nsenter --target $! --user ibat resolve 192.0.2.2 2>&1 || true)
	contains "$ANSWER" '1024 look-ups open'

	kill $! "${HOLDERS[@]}"
	eventually 30 pending_is 0
	as_user 1000 resolve 192.0.2.2
	has dgid=$B_GID
}

test_a_free_answer_starts_no_refresh() {
	eventually 30 answers a path 192.0.2.2 fresh
	sleep 6
	sa_reset
	as_user 1000 path 192.0.2.2
	has cached=true
	sleep 1
	equal "$(path_queries a)" 0
}

test_macs_that_cost_the_fabric_nothing_are_free() {
	as_user 1000 path mac 02:00:00:00:0{1..3}:{10..99}
	equal "$(grep -o '"unknown-mac"' <<<"$ANSWER" | wc -l)" 270
}

test_answers_take_half_the_cache_at_most() {
	local tclass

	answers a cache flush
	param path_cache_max 8
	answers a path 192.0.2.2
	for tclass in {1..12}; do
		as_user 1000 path 192.0.2.2 tclass "$tclass"
		has "dlid=$(lid_of b)"
	done
	equal "$(counter path_entries)" 4
	answers a path 192.0.2.2
	has cached=true
	param path_cache_max 65536
}

test_a_false_claim_fails_no_neighbour() {
	ip -n a neighbour replace 192.0.2.2 lladdr "$(hwaddr_of b ib0)" dev ib0 nud reachable
	sleep 2
	ctl arp drop 100
	as_user 1000 verify 192.0.2.2 fe80::9 timeout 500
	has verdict=mismatch
	contains "$(ip -n a neighbour show 192.0.2.2)" REACHABLE
}

# Registering a family waits for every request of generic netlink, even if it then fails.
test_listing_behind_a_slow_notifier_stalls_no_other_family() {
	local start refusal

	ulp a slow timeout=10000
	ip -n a address add 192.0.2.70/24 dev ib0
	sleep 0.5
	ip -n a address add 192.0.2.71/24 dev ib0
	on a "${NOBODY[@]}" ibat local >/tmp/listed &
	sleep 1
	start=$SECONDS
	# Its family's name is taken. Newer kernels report a module's EEXIST as EBUSY.
	refusal=$(fails insmod /modules/old_family.ko 2>&1)
	contains "${refusal/Device or resource busy/File exists}" 'File exists'
	between $((SECONDS - start)) 0 3
	wait $!
	contains "$(</tmp/listed)" 192.0.2.71
	ulp a slow count=0
}

test_failures_do_not_push_out_the_kernels() {
	ulp a run dst=203.0.113.1
	as_user 1000 resolve 198.51.100.{1..254} 203.0.113.{2..9}
	has reason=no-route
	answers a failures each
	contains "$ANSWER" 203.0.113.1
}
