# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# At a terminal, output fits its width. Piped output keeps its form.
#
#   a --- switch --- b

setup() {
	host a
	host b
	sm_start
	up a ib0 192.0.2.1/24 2001:db8::1/64
	up b ib0 192.0.2.2/24 192.0.2.3/24 2001:db8::2/64
	published a b
}

# shown COLUMNS ARGUMENT...: sets SHOWN, which fits. Complaints are left to the terminal to wrap.
shown() {
	SHOWN=$(on a on_terminal "$1" ibat "${@:2}") || equal $? 1
	echo "$SHOWN"
	between "$(grep -v '^ibat: ' <<<"${SHOWN//$'\r'/$'\n'}" | wc -L)" 1 "$1"
}

test_doctor_fits_and_keeps_its_advice() {
	local columns

	for columns in 60 80 200; do
		shown $columns doctor 192.0.2.99 fe80::1234:5678:1234:5678 timeout 100
		contains "$(tr -s ' \n' ' ' <<<"$SHOWN")" \
			'[no-arp-reply] Run "ibat doctor" on the peer: it must be up, with this address'
	done
}

test_wide_tables_fit() {
	shown 80 path 192.0.2.2
	contains "$SHOWN" "DGID $(gid_of b)"
	contains "$SHOWN" 'CONFIRMED yes'
	shown 80 path 192.0.2.2 192.0.2.3 2001:db8::2
	contains "$SHOWN" 'All:  DEV ib0'
	contains "$SHOWN" $'\n192.0.2.3'
	shown 80 interfaces
	shown 80 resolve 192.0.2.2
	shown 80 local
	shown 80 service
	contains "$(on a ibat path 192.0.2.2)" 'DST        DEV  PKEY    DGID  '
}

test_ages_are_in_words() {
	refuses no-arp-reply a resolve 192.0.2.99 timeout 100
	sleep 1243
	shown 80 cache show
	contains "$SHOWN" '  20 min'
	shown 80 failures
	contains "$SHOWN" $'\n20 min  1 '
	contains "$SHOWN" 'no ARP reply on ib0'
	[[ $(on a ibat failures) == *AGE_MS*' 1243'[0-9][0-9][0-9]' '* ]]
}

test_long_list_shows_its_progress_only_at_a_terminal() {
	ip -n a route add 10.0.0.0/16 dev ib0
	shown 80 doctor '10.0.[1-3].[1-250]' timeout 1500 >/dev/null
	[[ $SHOWN == *'asking: '[0-9]*' of 750'* ]]
	lacks "$(on a ibat doctor '10.0.[1-3].[1-250]' timeout 1500 2>&1 || true)" 'asking: '
}

test_help_fits() {
	local command

	for command in $(ibat help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
		shown 80 "$command" help >/dev/null
	done
}
