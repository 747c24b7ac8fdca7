# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Lists of hosts as schedulers and people keep them.
#
#   a --- switch --- b, which is node02, and c, which is node03. node09 is dead.

# shellcheck source=tests/guest/doctor.sh
. /tests/guest/doctor.sh

BOTH='192.0.2.2 192.0.2.3'

setup() {
	local number

	host a
	host b
	host c
	sm_start
	up a ib0 192.0.2.1/24
	up b ib0 192.0.2.2/24
	up c ib0 192.0.2.3/24
	published a b c
	for number in 2 3 9; do
		echo "192.0.2.$number node0$number r1n$number mgmt0$number-ib0 mgmt0$number-ib0.lan"
	done >/etc/hosts
	printf '%s\n' '192.0.2.2 racka' '192.0.2.3 rackb' '203.0.113.2 mgmt02' >>/etc/hosts
}

eval "common_$(declare -f teardown)"
teardown() {
	rm /etc/hosts
	common_teardown
}

gives_both() {
	answers a resolve "$@"
	equal "$(values dst)" "$BOTH"
}

# lists TEXT [OPTION...]: it names b and c, also with other line ends, letter case and empty rows.
lists() {
	local text

	printf -v text '%b\n' "$1"
	for text in "$text" "${text//$'\n'/$'\r\n'}" "${text//$'\n'/$'\r'}" "${text^^}" \
		$'\n \n'"${text//$'\n'/$'\n\n'}" $'\xef\xbb\xbf'"${text%$'\n'}"; do
		printf %s "$text" >/tmp/hosts
		ANSWER=$(on a ibat -j resolve file /tmp/hosts "${@:2}" 2>/dev/null) ||
			fail "'$text' gives $ANSWER"
		[[ $ANSWER == *'"dst":"192.0.2.2"'*'},{"dst":"192.0.2.3"'* && $ANSWER != *'},'*'},'* ]] ||
			fail "'$text' gives $ANSWER"
	done
}

# refused LINE TEXT COMPLAINT
refused() {
	printf '%b\n' "$2" >/tmp/hosts
	misuses "/tmp/hosts, line $1: " resolve file /tmp/hosts
	contains "$(</tmp/stderr)" "$3"
}

test_ranges_of_slurm_clustershell_lustre_and_ansible() {
	local range

	for range in 'node[02-03]' 'node0[2,3]' 'node[02],node[03-03]' 'r[1]n[2-3]' 'node[02-03/1]' \
		'node0[2-8/7],node03' '192.0.2.[2-3]' '192.0.2.[2-3]@o2ib1' 'node[02:03]' 'rack[a:b]' \
		'192.0.2.2@o2ib:192.0.2.3@o2ib:/scratch' 'SLURM_JOB_NODELIST=node[02-03]'; do
		gives_both "$range"
		lists "$range"
	done
	lists '192.0.2.2 192.0.2.[3-3]'
	lists 'NodeName=node[02-03] CPUs=8 Features=fast,large'
	answers a reverse lid "[$(lid_of b),$(lid_of c)]"
	equal "$(values gid)" "$(gid_of b) $(gid_of c)"
}

test_lists_of_pbs_lsf_and_grid_engine() {
	local text

	for text in 'node02/0*8+node03/0-7' '(node02:ncpus=8:mem=1gb)+(node03:ncpus=8)' \
		'node02 7 node03 7' '8*node02:8*node03' \
		$'node02 8 all.q@node02 UNDEFINED\nnode03 8 all.q@node03 0,1:0,2' \
		$'node02 np=8 fast ib\nnode03 np=8'; do
		gives_both "$text"
		lists "$text"
	done
	gives_both node02 7 node03 7
	misuses 'not an IP address' resolve node02 7
}

test_host_files_of_mpi() {
	lists 'node02 slots=8 max_slots=8 # first\nme@node03 slots = 8'
	lists 'rank 0=node02 slot=1:0-2\nrank 1=node03 slot=0,1'
	lists 'node02:8 binding=user:0,2\nmgmt02:8 ifhn=node03'
	lists 'node02:8:mlx5_0\nnode03:mlx5_1'
}

test_ansible_inventory_gives_its_hosts_and_their_addresses() {
	lists '; the cluster\n[compute]\nnode02 note="a b, c"\nnode02 ansible_host=192.0.2.3
[all:children]\ncompute\n[all:vars]\nansible_user=me'
	lists '[compute] # racks\nnode[02:03]:2222'
}

test_etc_hosts_of_any_system_gives_only_peers() {
	lists '127.0.0.1\tlocalhost\n127.0.1.1 a.example a\n::1 localhost ip6-localhost ip6-loopback
fe00::0 ip6-localnet\nff00::0 ip6-mcastprefix\nff02::1 ip6-allnodes\nff02::2 ip6-allrouters
192.0.2.2 node02 node02.example\n192.0.2.3 node03'
	lists '##\n255.255.255.255 broadcasthost\nfe80::1%lo0 localhost\n0.0.0.0 ads.example
192.0.2.2 b\n192.0.2.3 c # last'
	answers a resolve - <<<127.0.0.1
	has via=local
}

test_spreadsheet_gives_one_peer_a_row() {
	lists 'name,ip\nnode02,192.0.2.2\nnode03,192.0.2.3\nTotal,2'
	misuses 'it names no peer' resolve - <<<name,ip
	lists 'Compute nodes, rack 4;;\n;;\n"Host Name";"IP Address";Note\nx;192.0.2.2;"a; b\nc"\ny;192.0.2.3;'
	lists 'sep=;\n#;Node;BMC IP;IP;IB IP\n1;x;10.0.0.2;10.1.0.2;192.0.2.2\n2;y;;10.1.0.3;192.0.2.3'
	lists 'Rack\tHostname\tOwner\n4\tnode02\tstorage team\n4\tnode03\t'
	lists 'NODELIST NODES PARTITION STATE\nnode[02-03] 2 batch idle'
	lists 'host,disk\nnode02,2.5" SSD\n# 19" rack\nnode03,2.5" SSD'
	lists 'Node,PDU IP\nnode02,10.0.0.2\nnode03,10.0.0.3'
	lists 'Hostname\nnode02\nnode03'
	lists 'Compute nodes of rack 4\nnode02\nnode03'
	gives_both file /tmp/hosts
	contains "$(</tmp/stderr)" 'line 1: no host is known here, so it is taken for a title'
	printf 'name,port guid,lid\nb,%s,%s\n' "$(guid_of b)" "$(lid_of b)" >/tmp/hosts
	gives "gid=$(gid_of b)" a reverse file /tmp/hosts
	gives "gid=$(gid_of b)" a reverse lid file /tmp/hosts
}

test_options_of_nvme_give_the_target() {
	lists '--transport=rdma --traddr=192.0.2.2 --trsvcid=4420\n-t rdma -a 192.0.2.3 -s 4420'
}

test_line_that_is_not_understood_is_refused_with_its_number_and_the_forms() {
	local forms='is not understood; a list has names'

	refused 1 'Ca\t: 0x0002c90300000b00 ports 1 devid 0x0 vendid 0x2c9 "b"' "$forms"
	refused 2 'node02\n--transport=rdma' "$forms"
	refused 2 'node02\n7 node03' "$forms"
	refused 1 'node02:node03' "$forms"
	refused 1 'node[02-03]!node03' "$forms"
	refused 1 '192.0.2.0/24' "$forms"
	refused 1 'all:\n  hosts:\n    node02:' "$forms"
	refused 1 'node[03-02]' 'has no range such as'
	refused 1 'node[02-03' 'has no range such as'
	refused 3 'name,ip\nnode02,192.0.2.2\n,,spare' 'no peer where the header says'
	refused 1 'data ip,backup ip\n192.0.2.2,192.0.2.3' '"data ip" and "backup ip" may each'
	refuses unknown-host a resolve - <<<$'node02\nbad..name'
	contains "$ANSWER" '(standard input, line 2)'
}

test_range_past_the_limit_is_refused_before_it_is_expanded() {
	local range

	for range in 'n[1-999999999]' 'r[1-1000]n[1-1000]' 'a[1-99999],b[1-99999]'; do
		misuses 'over 131072 targets' resolve "$range"
		between "$TOOK_MS" 0 1000
	done
}

test_suffix_turns_management_names_into_those_on_infiniband() {
	gives_both 'mgmt[02-03]' suffix -ib0
	gives_both mgmt02.lan mgmt03-IB0 suffix -ib0
	gives_both mgmt02-ib0 192.0.2.3 suffix .lan
	lists '203.0.113.2 mgmt02\n203.0.113.3 mgmt03' suffix -ib0
	lists 'mgmt02 203.0.113.2\n203.0.113.3,mgmt03' suffix -ib0
	lists '[all]\nmgmt02 ansible_host=203.0.113.2\nmgmt03' suffix -ib0
	lists 'name,ip\nmgmt02,203.0.113.2\nmgmt03,203.0.113.3' suffix -ib0
	misuses 'suffix takes the end of a host name' resolve node02 suffix 'a b'
}

test_doctor_counts_a_peer_once() {
	local name

	for name in node02 node03 node09; do
		yes $name | head -n 128
	done >/tmp/hosts
	finds 'fault:no-arp-reply:192.0.2.9 fault:peers-failed:peers' a file /tmp/hosts
	contains "$ANSWER" '3 peers: 2 without a fault, 1 with one'
	healthy a node02 NODE02 r1n2 192.0.2.2@o2ib node03
	contains "$ANSWER" '2 peers: 2 without a fault'
	answers a resolve node02 node02
	equal "$(values dst)" '192.0.2.2 192.0.2.2'
}
