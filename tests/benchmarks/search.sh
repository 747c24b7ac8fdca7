# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A search for jobs that the local service makes worse. It plays CASES drawn cases, with the
# seeds from SEED on. So SEED=N CASES=1 plays one again; VERBOSE=1 shows every case.
#
#   4 hosts, and 30 to 4,000 ports with no host

# shellcheck source=tests/guest/contest.sh
. /tests/guest/contest.sh

HOSTS=4
# Starting an SM is dear, with QoS above all, so the cases are played subnet by subnet.
# A subnet can only grow.
SUBNETS=('30 dense' '30 dense -Q' '30 split' '30 dense -R dfsssp' '250 dense' '250 dense -Q'
	'250 sparse' '250 split -Q' '250 dense -R dfsssp' '1000 dense' '1000 split' '4000 split')

setup() {
	param ats_publish 0
	cluster
	introduce h1 3
	introduce h1 4
	introduce h2 3
	introduce h2 4
	qos_policy
	heading "The search for losses: ${CASES:=500} cases from seed ${SEED:=1}"
}

# draw NAME WORD...: sets that variable to one of the words, and advances STATE. Bash's
# RANDOM starts alike for seeds that are close; this is splitmix64.
draw() {
	local z=$((STATE += 0x9e3779b97f4a7c15))

	z=$(((z ^ (z >> 30 & 0x3ffffffff)) * 0xbf58476d1ce4e5b9))
	z=$(((z ^ (z >> 27 & 0x1fffffffff)) * 0x94d049bb133111eb))
	printf -v "$1" %s "${@:(z >> 33 & 0x7fffffff) % ($# - 1) + 2:1}"
}

# draw_subnet SEED: a case's first draw. Sets SUBNET to an index of SUBNETS.
draw_subnet() {
	STATE=$1
	draw SUBNET "${!SUBNETS[@]}"
}

# Sets FAULTS, LOSS, HARDENED, TIMEOUT, and PACE_MS to a guess at what one route takes.
draw_faults() {
	local kind amount

	FAULTS=() LOSS=0 PACE_MS=1
	draw HARDENED '' '' '' 1
	draw TIMEOUT 1000 2000 2000 5000 30000
	draw kind sound{,,,} delay{,,,,,,,,} rate{,} shed{,} drop lose dead
	case $kind in
	delay)
		draw PACE_MS 1 5 20 20 50 200 700 1200 3000
		FAULTS=("sa delay $PACE_MS")
		;;
	rate | shed)
		draw amount 20 100 1000 5000
		FAULTS=("sa rate $amount") PACE_MS=$((1000 / amount + 4))
		draw amount 100 500 10000
		[[ $kind == rate ]] || FAULTS+=("sa shed $amount")
		;;
	drop | lose)
		draw LOSS 2 5 20 30
		draw amount 0 0 20
		FAULTS=("sa $kind $LOSS")
		((!amount)) || FAULTS+=("sa delay $amount")
		PACE_MS=$((amount + LOSS * TIMEOUT / 200))
		;;
	dead) FAULTS=('sa drop 100') PACE_MS=$((TIMEOUT + 4000)) ;;
	esac

	draw kind sound{,,,,,,,} delay{,,,,,} lose deaf
	case $kind in
	delay)
		draw amount 1 5 30 300
		FAULTS+=("probes delay $amount")
		;;
	lose)
		draw amount 5 20 50
		FAULTS+=("probes lose $amount")
		((LOSS)) || LOSS=$amount
		;;
	deaf) FAULTS+=('probes lose 100') ;;
	esac
}

coprime() { if (($2)); then coprime "$2" $(($1 % $2)); else (($1 == 1)); fi; }

# Sets JOB, PLAYERS and LOAD, its description.
draw_load() {
	local peers services repeats serial caller scattered most

	draw caller ports{,,,,,,} one-way cm cm-tos
	draw PLAYERS 1 1 1 2 4
	draw peers 1 3 8 16 30 60 150 150 400 1000
	draw services 1 1 1 1 1 1 2 5 32 512
	draw repeats 1 1 1 2 4
	draw serial 0 0 1
	draw scattered 0 1
	((peers <= SUBNET_PORTS)) || peers=$SUBNET_PORTS
	[[ $caller != cm* ]] || peers=$((peers > 1 ? 2 : 1)) PLAYERS=$((PLAYERS > 1 ? 2 : 1))

	# Real time limits the routes, and how long a job that goes in turn may idle.
	most=$(((serial || LOSS ? 300 : 1100) / PLAYERS))
	((!serial || most * PACE_MS <= 20000)) || most=$((20000 / PACE_MS + 1))
	((peers * services * repeats <= most)) || repeats=$((repeats > 1 ? 2 : 1))
	((services * repeats <= most)) || services=$(((most + 1) / repeats))
	((peers * services * repeats <= most)) || peers=$((most / services / repeats))
	((peers)) || peers=1
	# Route i is for peer i % peers and service i % services, and every pair must come up.
	until coprime "$peers" "$services"; do
		services=$((services - 1))
	done

	JOB=("${TO_PORTS[@]}")
	[[ ${SUBNETS[SUBNET]} != *dfsssp ]] || JOB+=(any_sl=1)
	case $caller in
	ports) LOAD='ib_sa_path_rec_get()' ;;
	one-way) LOAD='queries like those of SRP' JOB+=(one_way=1) ;;
	cm) LOAD=rdma_cm JOB+=(way=cm dst=192.0.2.3) ;;
	cm-tos) LOAD='rdma_cm with ToS 8' JOB+=(way=cm dst=192.0.2.3 tos=8) ;;
	esac
	JOB+=("peers=$peers" "services=$services" "count=$((peers * services * repeats))"
		"timeout=$TIMEOUT" "serial=$serial")
	LOAD="hosts $PLAYERS, peers $peers, services $services, repeats $repeats; $LOAD"
	if ((scattered)) && [[ $caller != cm* ]]; then
		JOB+=("among=$SUBNET_PORTS") LOAD+=', scattered'
	fi
	if ((serial)); then LOAD+=', in turn'; else LOAD+=', at once'; fi
	LOAD+=", time-out $TIMEOUT ms"
}

# earlier JOB SECONDS EVENT: what the players did before. Only the service remembers a job.
earlier() {
	local i large=$((SUBNET_PORTS / 3))

	for ((i = 1; SERVICE && i <= PLAYERS; i++)); do
		case $1 in
		same) ulp "h$i" run "${JOB[@]}" serial=0 ;;
		large) ulp "h$i" run "${TO_PORTS[@]}" "peers=$large" "count=$large" ;;
		esac
	done
	((!SERVICE)) || sleep "$2"
	[[ $3 == reregister ]] || return 0
	every_host event @ reregister
	sleep 2
}

# Sets BEFORE, EARLY and PAST, their description.
draw_past() {
	local job seconds event

	draw job none{,,,,} early{,} same{,,,} large
	draw seconds 1 1 1 10 50 70
	draw event none{,,,,,,} reregister
	EARLY='' BEFORE="earlier $job $seconds $event"
	case $job in
	none) PAST="the service started $seconds s before" ;;
	early) PAST='the service started under the faults' EARLY=1 BEFORE='' event=none ;;
	same) PAST="the same job ran $seconds s before" ;;
	large) PAST="a job for a third of the subnet ran $seconds s before" ;;
	esac
	[[ $event == none ]] || PAST+=', then the hosts reregistered'
}

# show_case SEED
show_case() {
	local subnet=${SUBNETS[SUBNET]/ / ports, LIDs } faults

	printf -v faults ', %s' "${FAULTS[@]:-no faults}"
	echo "Seed $1: $LOAD"
	subnet=${subnet/ -R/,}
	echo "    ${subnet/ -Q/, QoS}${HARDENED:+, hardened}$faults; $PAST"
	show_sides
	show_bounds
}

# note_worst SEED TITLE OURS BASE
note_worst() {
	local hundredths=$((100 * $3 / ($4 ? $4 : 1)))

	((hundredths > ${worst[$2]:--1})) || return 0
	worst[$2]=$hundredths worst_seed[$2]=$1
}

play_case() {
	local word

	draw_subnet "$1"
	draw_faults
	draw_load
	draw_past
	contest "$1"
	[[ ! $MISSED${VERBOSE-} && $CASES != 1 ]] || show_case "$1"

	for word in ${MISSED:+any} $MISSED; do
		misses[$word]=$((${misses[$word]:-0} + 1))
	done
	for word in "${ALLOWED[@]}"; do
		allowances[$word]=$((${allowances[$word]:-0} + 1))
	done
	note_worst "$1" 'time, against its bound' "${OURS[level_us]}" "${BOUND[level_us]}"
	note_worst "$1" 'work, against its bound' "${OURS[work]}" "${BOUND[work]}"
	note_worst "$1" 'time, against stock' "${OURS[level_us]}" "${STOCK[us]}"
	# A dead SA does no work for stock.
	((!STOCK[ok])) || note_worst "$1" 'work, against stock' "${OURS[work]}" "${STOCK[work]}"
}

bench_search() {
	local -A worst worst_seed misses allowances
	local seeds=() seed subnet word

	for ((seed = SEED; seed < SEED + CASES; seed++)); do
		draw_subnet "$seed"
		seeds[SUBNET]+=" $seed"
	done
	for subnet in "${!seeds[@]}"; do
		# shellcheck disable=SC2086
		subnet ${SUBNETS[subnet]}
		price_a_query
		for seed in ${seeds[subnet]}; do
			play_case "$seed"
		done
	done

	echo
	for word in {time,work}', against '{stock,'its bound'}; do
		row "Worst $word" "$(ratio "${worst[$word]:-0}" 100)" "seed ${worst_seed[$word]-}"
	done
	for word in "${!allowances[@]}"; do
		row "Cases that allow $word" "${allowances[$word]}" ''
	done
	row 'Cases that miss a bound' "${misses[any]:-0}" "of $CASES; target 0"
	for word in time work sends routes DLID-or-SL; do
		row "  $word" "${misses[$word]:-0}" ''
	done
}
