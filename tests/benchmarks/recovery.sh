# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# How long unmodified NVMe-oF and NFS/RDMA take to serve a request again, with no local service,
# with the real ibacm, and with ib_at. And how soon a watch reports.

# shellcheck source=tests/guest/failover.sh
. /tests/guest/failover.sh
# shellcheck source=tests/guest/samples.sh
. /tests/guest/samples.sh
# shellcheck source=tests/guest/user.sh
. /tests/guest/user.sh

PATIENCE_S=200

setup() {
	param ats_publish 0
	user_verbs
	sm_start sm -s 3600
}

dies() {
	ctl link $ACTIVE 1 down
	service_restart move_address
}

# The standby's ARP request updates the client's entry, as a gratuitous one would.
dies_announced() {
	dies
	ping -qc1 -W1 -I "$SERVER_IP" "$CLIENT_IP" >/dev/null || true
}

moves() { service_restart move_address; }
gets_new_lid() { move_lid $ACTIVE $(($(lid_of $ACTIVE) + 20)) -s 3600; }
in_use_by_ip() { ping -qc1 -W1 "$SERVER_IP" >/dev/null && sleep 6; }

sm_dies() {
	sm_signal STOP
	sleep 61
}

# Lets a request that is still waiting end, and brings the subnet back as it was.
rescue() {
	sm_signal CONT
	ctl link $PASSIVE 1 up
	sm_signal HUP
	eventually 60 grep -q 1 /sys/class/net/$PASSIVE/carrier
	ip neighbour flush dev client
	ip neighbour flush dev $PASSIVE
	[[ $DOWN_S ]] || wait "$REQUEST"
}

# time_recovery EVENT [BEFORE]: the connection has been idle for a minute, and then BEFORE has run.
time_recovery() {
	service_up
	sleep 60
	${2-}
	recovery $PATIENCE_S "$1"
}

# race TITLE EVENT [BEFORE]
race() {
	local results=() service

	for service in stock ibacm ib_at; do
		under $service client time_recovery "${@:2}"
		results+=("${DOWN_S:-over $PATIENCE_S}")
		rescue
		service_down
	done
	printf '%-64s %10s %10s %10s\n' "$1" "${results[@]}"
}

bench_storage() {
	failover_network_up
	for ULP in nvme nfs; do
		heading "$(printf '%-64s %10s %10s %10s' "Seconds until $ULP works again" \
			Stock ibacm ib_at)"
		race 'The target dies; its address moves, and is announced' dies_announced
		race '  with no announcement' dies
		race 'The address moves with no announcement; the old host stays up' moves
		race '  just after IP traffic has confirmed the entry' moves in_use_by_ip
		race 'The target gets a new LID' gets_new_lid
		race 'The SM is dead, and the target restarts its service' service_restart sm_dies
	done
	storage_network_down
}

# until_fired TITLE TARGET WATCHES COMMAND...: from the command's end, until the last has fired.
until_fired() {
	local start

	if (($3 > 1)); then watcher a ports "$3"; else watcher a watch 192.0.2.2; fi
	sleep 3
	"${@:4}"
	start=${EPOCHREALTIME/./}
	until watcher a show && [[ $ANSWER == *"\"calls\":$3,"* ]]; do
		sleep 0.05
	done
	row "$1" $(((${EPOCHREALTIME/./} - start) / 1000)) "target $2"
}

# The SM has no way to change one LID while it runs, so the watch is given a former one.
has_other_lid() {
	watcher a cancel
	watcher a watch 192.0.2.2 dlid=999
}

bench_watch() {
	heading 'Until a watch reports (ms)'
	host a
	host b
	ctl add ports 500
	sm_signal HUP
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	until_fired 'The peer has a new LID, from the start of the next check' 1000 1 has_other_lid
	until_fired 'The peer has crashed, with its link up' 7000 1 ctl probes ignore b 1 1
	ctl probes ignore b 1 0
	until_fired 'Its link is down' 7000 1 ctl link b 1 down
	until_fired '500 peers crash together' 7000 500 ctl probes lose 100
}
