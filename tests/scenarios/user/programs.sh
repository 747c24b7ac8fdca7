# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's librdmacm and libfabric programs give the same results with the service off and on.
#
#   a, in the initial namespace --- switch --- b

# shellcheck source=tests/guest/user.sh
. /tests/guest/user.sh
# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

setup() {
	user_verbs
	without_audits
	# A passive endpoint of libfabric looks this name up.
	echo '127.0.0.1 localhost' >/etc/hosts
	ctl add hca a 1
	ip netns attach a 1
	ip link set "$(interface_of a)" name ib0
	host b
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	published a b
}

# It has started, and sleeps.
waits() { [[ $(cat "/proc/$1/stat") == *"($2) S "* ]]; }

# exchange SERVER CLIENT: two commands, on b and a, which must succeed. Sets OUTPUT to the client's.
exchange() {
	local server client

	read -ra server <<<"$1"
	read -ra client <<<"$2"
	nsenter --net=/run/netns/b "${server[@]}" &>/tmp/server &
	trap 'kill $! 2>/dev/null || true' EXIT
	sleep 3
	waits $! "${server[0]}" || fail "$1: $(</tmp/server)"
	OUTPUT=$(timeout 300 "${client[@]}" 2>&1) || fail "$2: $OUTPUT $(</tmp/server)"
	wait $! || fail "$1: $(</tmp/server)"
}

# same_off_and_on ROUTES TEXT SERVER CLIENT [FILTER]: the client resolves so many, and prints TEXT.
same_off_and_on() {
	local off

	param local_service 0
	sa_reset
	exchange "$3" "$4"
	contains "$OUTPUT" "$2"
	between "$(path_queries a)" "$1" $((2 * $1))
	off=$(sed "${5-}" <<<"$OUTPUT")

	param local_service 1
	flush a
	sa_reset
	rises service_paths "$1" exchange "$3" "$4"
	equal "$(sed "${5-}" <<<"$OUTPUT")" "$off"
	equal "$(path_queries a)" 1
	param local_service 0
}

test_device_is_seen_by_libibverbs() {
	[[ $(ibv_devinfo -d b) =~ PORT_ACTIVE.*port_lid:[[:space:]]*$(lid_of b) ]]
}

test_verbs_carry_data_by_rc_and_datagrams() {
	local program

	for program in ibv_{rc,ud}_pingpong; do
		exchange "$program -d b -e -c -n 20 -s 2048" "$program -d a -e -c -n 20 -s 2048 192.0.2.2"
		contains "$OUTPUT" '20 iters in'
		lacks "$(</tmp/server)" 'invalid data'
	done
}

test_rping() {
	same_off_and_on 1 'ping data: rdma-ping-9: ' 'rping -s -a 192.0.2.2 -C 10 -V' \
		'rping -c -a 192.0.2.2 -C 10 -V -v' /DISCONNECT/d
}

test_rdma_client_which_sends_inline() {
	same_off_and_on 1 'rdma_client: end 0' rdma_server 'rdma_client -s 192.0.2.2'
	lacks "$OUTPUT" 'support IBV_SEND_INLINE'
}

test_ucmatose_with_a_thousand_connections() {
	same_off_and_on 1000 'return status 0' 'ucmatose -c 1000 -C 1' \
		'ucmatose -s 192.0.2.2 -c 1000 -C 1'
}

test_udaddy() {
	same_off_and_on 4 'return status 0' 'udaddy -c 4 -C 5' 'udaddy -s 192.0.2.2 -c 4 -C 5'
}

# The columns after the first four are times.
test_fi_pingpong_on_the_verbs_provider() {
	local options='fi_pingpong -p verbs -e msg -c -I 10 -S 4096'

	same_off_and_on 1 '=10' "$options -d b" "$options -d a 192.0.2.2" \
		's/^\(\([^ ]* *\)\{4\}\).*/\1/'
}

test_rdma_cores_own_tests_pass_off_and_on() {
	local service output

	for service in 0 1; do
		param local_service $service
		output=$(python3 /usr/share/doc/rdma-core/tests/run_tests.py -v --dev a \
			tests.test_rdmacm 2>&1) || fail "$output"
		[[ $(grep -c ' ok$' <<<"$output") == 10 && $output == *'Ran 10 tests'* ]] || fail "$output"
	done
	param local_service 0
}

test_doctor_sees_the_real_ibacm_and_the_service_will_not_start_beside_it() {
	ibacm_start a
	trap ibacm_stop EXIT
	healthy a
	notes note:ibacm-running:host
	fails param local_service 1 2>/dev/null
	equal "$(<"$PARAMETERS/local_service")" 0
}

test_ibacm_that_starts_later_is_a_fault() {
	param local_service 1
	healthy a
	ibacm_start a
	trap 'param local_service 0; ibacm_stop' EXIT
	finds fault:ibacm-conflict:host a
}
