# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the routing scenarios share.

# batch HOST: "ip" commands from standard input.
batch() { ip -n "$1" -batch -; }

# gid_at HCA[/PORT]
gid_at() {
	local hca port

	IFS=/ read -r hca port <<<"$1"
	gid_of "$hca" "$port"
}

# joins HCA[/PORT] HCA[/PORT]: the two ends in ANSWER.
joins() { has "sgid=$(gid_at "$1")" "dgid=$(gid_at "$2")"; }

# ifindex_of HOST INTERFACE
ifindex_of() {
	local line

	line=$(ip -n "$1" link show "$2")
	echo "${line%%:*}"
}

# child HOST PARENT PKEY [ADDRESS/PREFIX...]: the interface PARENT.PKEY, up.
child() {
	ip -n "$1" link add link "$2" name "$2.$3" type ipoib pkey "0x$3"
	up "$1" "$2.$3" "${@:4}"
}

# at_once: the latest "ask" did not wait for its deadline of 10 s.
at_once() { between "$TOOK_MS" 0 3000; }

# ask_later HOST ARGUMENT...: an "ask" that is waiting on return.
ask_later() {
	on "$1" ibat -j "${@:2}" >/tmp/later 2>/dev/null &
	LATER=$!
	eventually 5 pending_is 1
}

# collect: wait for that. Sets ANSWER, and TOOK_MS to the time waited.
collect() {
	local start=${EPOCHREALTIME/./}

	wait "$LATER" || true
	TOOK_MS=$(((${EPOCHREALTIME/./} - start) / 1000))
	# shellcheck disable=SC2034
	ANSWER=$(</tmp/later)
}

# monitor_start HOST [TOPIC...]: "ibat -j monitor" into /tmp/events.HOST until monitor_stop.
monitor_start() {
	nsenter "--net=/run/netns/$1" ibat -j monitor "${@:2}" >"/tmp/events.$1" 2>&1 &
	MONITORS+=($!)
	eventually 5 grep -qF '[' "/tmp/events.$1"
}

monitor_stop() {
	local pid

	kill "${MONITORS[@]}"
	for pid in "${MONITORS[@]}"; do
		wait "$pid"
	done
	MONITORS=()
}

# events_are HOST ADDRESS LIST: its events so far, as "EVENT:HCA/PORT ...".
events_are() {
	local ANSWER events=()

	while read -r ANSWER; do
		[[ $ANSWER != *"\"addr\":\"$2\""* ]] ||
			events+=("$(field event):$(field ibdev)/$(field port)")
	done <"/tmp/events.$1"
	equal "${events[*]}" "$3"
}

# bond HOST: its ib0 and ib1 become bond0, which is down and has no address.
bond() {
	batch "$1" <<-EOF
		link add bond0 type bond mode active-backup miimon 100 primary ib0
		address flush dev ib0
		address flush dev ib1
		link set ib0 down
		link set ib1 down
		link set ib0 master bond0
		link set ib1 master bond0
	EOF
}
