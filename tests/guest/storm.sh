# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disturbances of the stress scenario, each a function named fault_*.

# shellcheck source=tests/guest/failslab.sh
. /tests/guest/failslab.sh

# Only that kernel has this file, and it has neither lockdep nor fault injection.
KCSAN=/sys/kernel/debug/kcsan

# addresses_of SYMBOL...: separated by commas.
addresses_of() {
	local names=$*

	grep -E " (${names// /|})(\s|\$)" /proc/kallsyms | sed 's/^/0x/; s/ .*//' | xargs | tr ' ' ,
}

# stress_start [PARAMETER...]
stress_start() {
	local reclaim=()

	[[ -e $KCSAN ]] || reclaim=("reclaim_map=${RECLAIM_MAP:=$(addresses_of __fs_reclaim_map)}"
		"reclaim_queues=$(addresses_of ib_at_wq ib_at_port_wq ib_at_callback_wq)")
	on a insmod /modules/ib_at_stress.ko "seed=$RANDOM" "guids=$(guid_of b),$(guid_of c)" \
		"${reclaim[@]}" "$@"
}

# The one SM that runs between disturbances.
the_sm() {
	local file

	for file in /tmp/sm/*/pid; do
		file=${file%/pid}
		echo "${file##*/}"
	done
}

fault_link() {
	pick a b c
	ctl link "$PICK" 1 down
	sleep 0.3
	ctl link "$PICK" 1 up
}

fault_address() {
	ip -n b address flush dev ib0 to 192.0.2.3
	ip -n c address flush dev ib0 to 192.0.2.3
	pick b c
	ip -n "$PICK" address add 192.0.2.3/24 dev ib0
}

# Entries return at once, which ip takes for a failure.
fault_neighbours() { ip -l 2 -n a neighbour flush dev ib0 &>/dev/null || true; }

# IPoIB's flush after a port event takes no lock against stopping a child interface,
# and ipoib_ndo_uninit() then warns. A slow P_Key read holds that window open. The
# link is really down, or IPoIB would also start a join that outlives the interface.
provoke_ipoibs_warning() {
	ip -n a link add link ib0 name child type ipoib
	up a child
	ctl pkey delay a 1 3000
	ctl link a 1 down
	sleep 1
	ip -n a link delete child
	ctl pkey delay a 1 0
	ctl link a 1 up
}

fault_own_hca() {
	ctl del a
	ctl add hca a 1
	give a 1 a ib0
	ip -n a link set ib0 up
	ip -n a address add 192.0.2.1/24 dev ib0
	ip -n a address add 2001:db8::1/64 dev ib0
}

fault_namespace() {
	namespace child
	ip -n a link add link ib0 name child type ipoib
	ip -n a link set child netns child
	ip -n child link set child up
	ip -n child address add 192.0.2.9/24 dev child
	ulp child start dst=192.0.2.2 peers=8 count=32 fresh=1
	ip netns delete child
	ulp a finish
}

fault_p_keys() {
	printf 'Default=0x7fff,ipoib:ALL=full;\nother=%d:ALL=full;\n' $((RANDOM % 3 + 1)) |
		sm_conf partitions
	sm_signal HUP "$(the_sm)"
}

fault_lid() {
	local sm lid=$((40 + RANDOM % 50))

	sm=$(the_sm)
	sm_stop "$sm"
	pick a b
	printf '%s 0x%04x 0x%04x\n' "$(guid_of "$PICK")" $lid $lid >"/tmp/sm/$sm/guid2lid"
	sm_start "$sm"
}

fault_failover() {
	local master standby=sm

	master=$(the_sm)
	[[ $master != sm ]] || standby=standby
	sm_start $standby
	sm_stop "$master"
	eventually 60 grep -q 'Entering MASTER' /tmp/sm/$standby/output
}

fault_event() {
	pick port_active port_err lid_change pkey_change gid_change sm_change reregister
	ctl event a 1 "$PICK"
}

fault_packets() {
	pick b c
	ctl probes ignore "$PICK" 1 $((RANDOM % 2))
	pick 'lose 30' 'delay 200' 'hold 200' 'duplicate 50' 'busy 20' 'refuse 5' 'forge 30' clear
	ctl sa clear
	ctl sa only mask 0x40
	((RANDOM % 2)) || ctl sa only attr 0x35 mask 0x800
	ctl sa "$PICK"
}

# Watches then fire, and audits have the cache dropped under everybody's feet.
fault_paths() {
	pick 'tables rate '{0,2} 'paths sl '{0,1,2}
	ctl "$PICK"
}

fault_parameter() {
	pick sa_window={1,8} path_ttl_s={0,1,60} path_refresh_s={0,5} path_batch={0,1} \
		path_cache_max={0,4,65536} ats_publish={0,1} ats_lease_s={10,900} path_audit_s={1,10} \
		local_service={0,1,observe} path_confirm_ms={0,100} qos_service_ids={0,1,2-9}
	param "${PICK%=*}" "${PICK#*=}"
}

# For a moment, every fifth allocation with ib_at on its stack fails.
fault_allocations() {
	fail_under_ib_at
	fail_some 20
	fault_event
	sleep 1
	fail_some 0
}

fault_killed_ibat() {
	nsenter --net=/run/netns/a "${NOBODY[@]}" ibat path 192.0.2.{2..9} fresh &>/dev/null &
	sleep 0.$((RANDOM % 10))
	kill -KILL $! 2>/dev/null || true
}

fault_flush() { on a ibat cache flush >/dev/null; }

fault_burst() {
	pick "way=gid dgid=fe80::2:c904:0:1 peers=20 "{fresh=1,no_confirm=1} \
		"way=cm dst=192.0.2.2" "way=tree-gid dgid=fe80::2:c904:0:1 peers=20 one_way=1"
	ulp a run "$PICK" service=1 services=3 count=20 timeout=500
}

# More than are woken, parked or settled in one batch.
fault_crowd() {
	pick "way=gid dgid=fe80::2:c904:0:1 peers=300" "dst=192.0.2.2 fresh=1" dst=192.0.2.4
	ulp a start "$PICK" count=300 timeout=1000
	pick flush event neighbours
	"fault_$PICK" || true
	ulp a finish
}

fault_listing() {
	on b ibat local >/dev/null
	on a ibat cache show >/dev/null
	on a ibat stats prometheus >/dev/null
	on a ibat failures >/dev/null
	# It hears the next faults.
	nsenter --net=/run/netns/a timeout 5 ibat monitor all &>/dev/null &
	disown
}

fault_reload() {
	unload ib_at_stress
	if ((RANDOM % 2)); then
		unload ib_at_ulp ib_at
		insmod /modules/ib_at.ko
	fi
	stress_start flip_fails=1 "drain=$((RANDOM % 2))"
}
