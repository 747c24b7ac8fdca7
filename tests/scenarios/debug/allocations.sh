# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each allocation fails in turn: ib_at's own, and those that the kernel makes for
# it. The job must succeed or say why not, and work again afterwards.
#
#   a, in the initial namespace --- switch --- b

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/failslab.sh
. /tests/guest/failslab.sh
# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh

B_GID=fe80::2:c903:0:b00

setup() {
	ctl add hca a 1
	ip netns attach a 1
	ip link set "$(interface_of a)" name ib0
	host b 1 0x0002c90300000b00
	ctl add ports 10
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	published a b
	ulp a local
	fail_under_ib_at
}

# sweep PREPARE JOB...: until the job makes no further allocation.
sweep() {
	local n

	for ((n = 1; ; n++)); do
		"$1"
		fail_only $n
		"${@:2}"
		has_failed || break
	done
	spend_failure
	echo "$((n - 1)) allocations"
	positive $((n - 1))
	equal "$(counter pending)" 0
}

cold() {
	ip neighbour flush dev ib0
	answers a cache flush
}

# tries KEY=VALUE ARGUMENT...: the kernel does not say why it has no neighbour entry.
tries() {
	local complaint

	ask a "${@:2}"
	complaint=$(</tmp/stderr)
	if ((STATUS)) && has_failed; then
		[[ $complaint =~ memory|neighbour\ table ]] || fail "ibat ${*:2}: $complaint"
		answers a "${@:2}"
	fi
	has "$1"
}

test_path_by_address() {
	sweep cold tries "dlid=$(lid_of b)" path 192.0.2.2
}

test_address_by_ats() {
	sweep cold tries dgid=$B_GID resolve 192.0.2.2 via ats
}

test_reverse() {
	sweep cold tries 'addrs=["192.0.2.2"]' reverse $B_GID
}

test_verify() {
	sweep cold tries verdict=match verify 192.0.2.2 $B_GID
}

test_short_commands() {
	sweep : tries rule=vendor mac $B_GID
	sweep cold tries flushed=0 cache flush
}

# A static neighbour raises one event only.
test_neighbour_that_found_no_memory_gets_its_mac_later() {
	local hwaddr

	hwaddr=$(hwaddr_of b ib0)
	ip neighbour flush dev ib0
	fail_some 100
	ip neighbour add 192.0.2.60 dev ib0 lladdr "$hwaddr"
	sleep 2
	fail_some 0
	eventually 5 gives dgid=$B_GID a path mac 02:02:c9:00:0b:00
	ip neighbour delete 192.0.2.60 dev ib0
}

warm() {
	answers a cache flush
	answers a path gid $B_GID
}

refreshing_hit() {
	ulp a run way=gid dgid=$B_GID no_confirm=1
	has cached=1
	sleep 0.5
}

test_refresh() {
	param path_confirm_ms 0
	ctl probes ignore b 1 1
	sweep warm refreshing_hit
	ctl probes ignore b 1 0
	param path_confirm_ms 100
}

test_confirmation() {
	param path_confirm_ms 0
	sweep warm tries "dlid=$(lid_of b)" path gid $B_GID
	param path_confirm_ms 100
}

# with_no_memory 'OPTION...' KEY=VALUE...
with_no_memory() {
	fail_some 100
	ulp a run "$1"
	fail_some 0
	has "${@:2}"
}

test_known_peer_is_answered_with_no_memory_at_all() {
	local by_gid="way=gid dgid=$B_GID"

	cold
	ulp a run dst=192.0.2.2 service=1
	ulp a run dst=192.0.2.2 service=2
	sleep 1
	with_no_memory 'dst=192.0.2.2 service=1 no_confirm=1' ok=1 cached=1 "dlid=$(lid_of b)"
	with_no_memory 'dst=192.0.2.2 service=1' ok=1 cached=1 confirmed=0
	param path_ttl_s 1
	with_no_memory 'dst=192.0.2.2 service=1' ok=1 stale=1 "dlid=$(lid_of b)"
	with_no_memory "$by_gid service=3" ok=1 stale=1 "dlid=$(lid_of b)"
	with_no_memory "$by_gid service=1 fresh=1" error=-ENOMEM
	with_no_memory 'way=gid dgid=fe80::2:c904:0:1' error=-ENOMEM
	param path_ttl_s 60
}

expired() {
	param path_ttl_s 60
	warm
	param path_ttl_s 0
}

is_answered() {
	ulp a run way=gid dgid=$B_GID
	has ok=1
}

test_expired_entry_is_answered_whichever_allocation_fails() {
	sweep expired is_answered
	param path_ttl_s 60
}

burst() {
	ulp a run way=gid dgid=fe80::2:c904:0:1 peers=10 count=10
	[[ $(field ok) == 10 ]] || has ok=9 error=-ENOMEM
}

test_table_query() {
	sweep cold burst
	between "$(counter path_batches)" 1 1000
}

# The two share one query, so one allocation can fail both.
services() {
	ulp a run way=gid dgid=$B_GID service=1 services=2 count=2
	[[ $(field ok) == 2 ]] || has error=-ENOMEM
}

test_shared_services() { sweep cold services; }

pairs() {
	on a ulp_exchange 'pair 192.0.2.2' 3<>/sys/kernel/debug/ib_at_watcher 2>/dev/null ||
		has_failed
}

test_alternate() {
	watcher a show
	sweep cold pairs
}

unwatched() {
	watcher a cancel
	answers a path 192.0.2.2
}

# The peer does not have that LID. A check that finds no memory leaves it to the next.
fires() {
	watcher a watch 192.0.2.2 dlid=999 interval=100
	if [[ $(field status) == -12 ]] && has_failed; then
		watcher a watch 192.0.2.2 dlid=999 interval=100
	fi
	has status=0
	sleep 2
	watcher a cancel
	has stopped=0 cause=peer-lid
}

test_watch() { sweep unwatched fires; }

add_and_remove_address() {
	ip address add 192.0.2.7/24 dev ib0
	recorded '0=192.0.2.1 1=192.0.2.7'
	ip address delete 192.0.2.7/24 dev ib0
	recorded 0=192.0.2.1
}

# recorded SLOTS: asked of the SA directly, so that only the publisher allocates.
recorded() {
	sleep 1
	# The publisher tries again after five seconds.
	if has_failed; then
		sleep 5
	fi
	eventually 20 holds "$(gid_of a)" "$1"
}

test_publishing() {
	ctl add hca peer 1
	eventually 30 port_active peer
	nsenter --net=/run/netns/a ibat monitor &>/dev/null &
	sleep 2
	sweep : add_and_remove_address
	kill $! 2>/dev/null || true
}

lose_record() { peer delete gid "$(gid_of a)" slot 0; }

register_again() {
	ctl event a 1 sm_change
	recorded 0=192.0.2.1
}

test_port_event() {
	sweep lose_record register_again
	answers a path 192.0.2.2 fresh
}

serve_rdma_cm() {
	param local_service 1 2>/dev/null || has_failed
	ulp a run way=cm dst=192.0.2.2
	has ok=1
	# A dropped reply would cost a minute. rdma_resolve_addr() alone can take 10 s.
	between "$(field ms)" 0 30000
	param local_service 0
}

test_local_service() {
	sweep : serve_rdma_cm
}

list_services() {
	param qos_service_ids 988,4420 2>/dev/null || has_failed
	param qos_service_ids 1
}

test_list_of_services() {
	sweep : list_services
}

add_and_remove_device() {
	ctl add hca spare 2
	ctl del spare
}

test_new_device() {
	sweep : add_and_remove_device
	contains "$(dmesg)" 'ib_at cannot use this device: -ENOMEM'
}

test_deadlines_of_1_ms_while_allocations_fail() {
	local way before

	before=$(counter failed_no_memory)
	fail_some 30
	for way in dst=192.0.2.2 'way=gid dgid=fe80::2:c904:0:1 fresh=1' 'dst=192.0.2.2 via=2'; do
		ulp a run "$way" peers=50 count=300 timeout=1
		between "$(field callbacks)" 1 299
	done
	fail_some 0
	pending_is 0
	between $(($(counter failed_no_memory) - before)) 100 900
	eventually 30 answers a path 192.0.2.2 fresh
}

unloaded() { unload ib_at; }

load() {
	local complaint

	if ! complaint=$(insmod /modules/ib_at.ko local_service=1 ats_publish=0 qos_service_ids=0 2>&1)
	then
		contains "$complaint" 'Cannot allocate memory'
		fails test -e /sys/module/ib_at
	fi
}

test_module_load() {
	ctl del peer
	ctl del b
	unload ib_at_ulp ib_at_watcher
	fail_under_module_init
	sweep unloaded load
	answers a path gid fe80::2:c904:0:1
}
