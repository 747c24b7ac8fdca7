# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# ib_at_stress.ko races requests on a, and warns of any broken promise. This needs
# two threads. The storm lasts STORM_SECONDS, is seeded by SEED, and goes on
# until each kind of disturbance has happened.
#
#   a --- switch --- b, c, two SMs, and 20 bare ports

# shellcheck source=tests/guest/ats.sh
. /tests/guest/ats.sh
# shellcheck source=tests/guest/storm.sh
. /tests/guest/storm.sh

FAULTS=(link own_hca namespace p_keys lid failover reload address{,} neighbours{,} event{,}
	packets{,,} parameter{,,,} paths{,} flush burst{,} killed_ibat crowd listing)
[[ -e $KCSAN ]] || FAULTS+=(allocations{,})

setup() {
	local name

	sm_conf opensm <<-EOF
		sminfo_polling_timeout 1000
		polling_retry_number 2
	EOF
	for name in a b c; do
		host $name
	done
	ctl add ports 20
	sm_start sm
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 2001:db8::2/64
	up c ib0 192.0.2.30/24
}

# stress_stop: sets ANSWER to the sums of what the module has logged since "dmesg -c".
stress_stop() {
	unload ib_at_stress
	ANSWER=$(dmesg | awk '/ib_at_stress: [0-9]+ [a-z]+,/ { sub(/.*stress: /, ""); gsub(/,/, "")
		for (i = 1; i < NF; i += 2) sum[$(i + 1)] += $i }
		END { for (name in sum) printf "\"%s\":%d,", name, sum[name] }')
}

# The storm can meet this warning. The harness excuses it by its exact address.
test_ipoib_warns_of_its_own_race_without_ib_at() {
	unload ib_at
	dmesg -c >/dev/null
	provoke_ipoibs_warning
	[[ $(dmesg) =~ WARNING:[^$'\n']*(ipoib_ndo_uninit\+0x[0-9a-f]+/) ]] ||
		fail 'IPoIB has been mended, so its warning needs no excuse any more'
	echo "<2>excused warning: ${BASH_REMATCH[1]}" >/dev/kmsg
	insmod /modules/ib_at.ko
}

test_a_flipping_neighbour_gives_one_of_its_two_addresses() {
	dmesg -c >/dev/null
	stress_start flip_only=1
	sleep 5
	stress_stop
	positive "$(field first)"
	positive "$(field second)"
}

test_neighbour_updates_race_completion_and_cancel() {
	dmesg -c >/dev/null
	stress_start flip_only=1 flip_fails=1 drain=1
	sleep 5
	stress_stop
	positive "$(field callbacks)"
	positive "$(field cancels)"
}

# has_risen BY FROM COMMAND...
has_risen() { (($("${@:3}") >= $2 + $1)); }

# renewed_since MICROSECONDS: uses port1's entry, which must be younger than that moment.
renewed_since() {
	local now=${EPOCHREALTIME/./}

	answers a path gid fe80::2:c904:0:1 no-confirm
	answers a cache show gid fe80::2:c904:0:1
	(($(field age_ms) < (now - $1) / 1000))
}

# The callers would keep our window full for 150 s.
test_refreshes_and_renewals_get_through_a_queue_of_callers() {
	local sets

	answers a path gid fe80::2:c904:0:1
	param ats_lease_s 10
	ctl sa only a 1
	ctl sa rate 20
	ulp a start way=reverse dgid=fe80::2:c904:1:1 peers=3000 count=3000 timeout=600000
	sets=$(ats_sets a)
	param path_refresh_s 0
	ctl probes ignore port1 1 1
	eventually 60 renewed_since "${EPOCHREALTIME/./}"
	eventually 60 has_risen 4 "$sets" ats_sets a
	ulp a cancel
	positive "$(field cancelled)"
	ctl probes ignore port1 1 0
	param path_refresh_s 5
	param ats_lease_s 900
}

# disturb FAULT SEED: one that loses its own race, as a flush can, is not counted.
disturb() {
	(
		trap - ERR
		set -e
		RANDOM=$2
		"fault_$1"
		echo "$1" >>/tmp/faults
	) &
	wait $! || echo "the $1 fault did not complete"
}

# drizzle SEED: quick faults in the midst of the slow ones. It starts no process.
drizzle() {
	trap - ERR
	RANDOM=$1
	while ((SECONDS < deadline)); do
		pick event packets parameter
		kind=$PICK
		if "fault_$kind" 2>/dev/null; then
			echo "$kind" >>/tmp/faults
		fi
		sleep "$((RANDOM % 2)).$((RANDOM % 10 + 1))"
	done
}

# Sets left to the kinds of disturbance that have not completed yet.
find_missing() {
	local kind seen

	read -rd '' seen </tmp/faults || true
	left=()
	for kind in "${FAULTS[@]}"; do
		[[ $seen == *$kind* ]] || left+=("$kind")
	done
}

all_is_well() {
	answers a path 192.0.2.2 fresh timeout 2000
	has "dgid=$(gid_of b)" "dlid=$(lid_of b)" "slid=$(lid_of a)"
	answers b reverse "$(gid_of a)"
	has 'addrs=["192.0.2.1","2001:db8::1"]'
	answers a reverse "$(gid_of b)"
	has 'addrs=["192.0.2.2","2001:db8::2"]'
	answers a resolve 192.0.2.3 via ats
	has "dgid=$(gid_of c)"
}

test_storm_breaks_no_promise_and_leaves_answers_right() {
	local deadline=$((SECONDS + ${STORM_SECONDS:-0})) left tries=0 drizzling kind

	RANDOM=${SEED:-1}
	ctl seed "${SEED:-1}"
	dmesg -c >/dev/null
	stress_start flip_fails=1
	touch /tmp/faults
	drizzle "$RANDOM" &
	drizzling=$!
	while find_missing; ((${#left[@]} || SECONDS < deadline)); do
		if ((${#left[@]})); then
			((tries++ < 50)) || fail "these faults never complete: ${left[*]}"
			pick "${left[@]}"
		else
			pick "${FAULTS[@]}"
		fi
		disturb "$PICK" "$RANDOM"
		sleep 0.$((RANDOM % 5))
	done
	wait "$drizzling"
	stress_stop
	echo "seed ${SEED:-1}: ${ANSWER//\"/} faults:$(wc -l </tmp/faults)"
	sort /tmp/faults | uniq -c | xargs
	positive "$(field answers)"
	positive "$(field cancels)"
	for kind in awaited fired stopped resolved verified; do
		positive "$(field $kind)"
	done
	if [[ -e $KCSAN ]]; then
		grep -E '^setup_watchpoints: [1-9]' $KCSAN
	fi

	ctl sa clear
	param ats_publish 1
	ip -n b address flush dev ib0 to 192.0.2.3
	ip -n c address replace 192.0.2.3/24 dev ib0
	eventually 120 all_is_well
	eventually 30 pending_is 0
}
