# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's unmodified iSER, SRP and RDS against the kernel's own targets, with the service off
# and on.

# shellcheck source=tests/guest/storage.sh
. /tests/guest/storage.sh

TARGET=/sys/kernel/config/target
DISK=$TARGET/core/fileio_0/disk
IQN=iqn.2014-08.org.example:storage

setup() {
	without_audits
	param ats_publish 0
	sm_start
	storage_network_up
	modprobe -a target_core_file sd_mod
	[[ -d $TARGET ]] || mount -t configfs configfs /sys/kernel/config
	mkdir -p $DISK
	echo fd_dev_name=/tmp/scsi.img,fd_dev_size=$((16 << 20)),fd_buffered_io=1 >$DISK/control
	echo 1 >$DISK/enable
}

# off_and_on COUNTER COMMAND: with the service, that counts the command's paths.
off_and_on() {
	local before

	param local_service 0
	sa_reset
	"$2"
	positive "$(sa_count client 1 0x35)"
	param local_service 1
	before=$(counter "$1")
	"$2"
	positive $(($(counter "$1") - before))
}

scsi_disk() { ls /dev/sd?; }

scsi_round_trip() {
	eventually 30 scsi_disk
	disk_round_trip "$(scsi_disk)" /tmp/scsi.img
}

# export_disk GROUP: as LUN 0 of that portal group.
export_disk() {
	mkdir -p "$1/lun/lun_0"
	ln -s $DISK "$1/lun/lun_0/disk"
}

unexport_disk() {
	rm "$1/lun/lun_0/disk"
	rmdir "$1/lun/lun_0" "$1" "${1%/*}" "${1%/*/*}"
}

iser_session() {
	iscsiadm -m node -T $IQN --login
	scsi_round_trip
	contains "$(rdma resource show qp link client/1)" 'type RC state RTS'
	iscsiadm -m node -T $IQN --logout
	eventually 30 fails scsi_disk
}

test_iser() {
	local group=$TARGET/iscsi/$IQN/tpgt_1 portal=$SERVER_IP:3260

	modprobe -a ib_isert ib_iser
	export_disk $group
	mkdir "$group/np/$portal"
	echo 1 | tee "$group/np/$portal/iser" $group/attrib/generate_node_acls
	echo 0 | tee $group/attrib/{authentication,demo_mode_write_protect}
	echo 1 >$group/enable

	mkdir -p /etc/iscsi /run/lock/iscsi
	echo root:x:0:0::/:/bin/sh >/etc/passwd
	echo InitiatorName=iqn.2014-08.org.example:client >/etc/iscsi/initiatorname.iscsi
	touch /etc/iscsi/iscsid.conf
	iscsid
	iscsiadm -m node -T $IQN -p "$portal,1" -I iser -o new
	off_and_on service_paths iser_session

	iscsiadm -k 0
	rmdir "$group/np/$portal"
	unexport_disk $group
}

srp_session() {
	local guid dgid

	guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	dgid=$(port_attr server 1 gids/0)
	echo "id_ext=${guid#0x},ioc_guid=${guid#0x},service_id=${guid#0x},dgid=${dgid//:/},pkey=ffff" \
		>/sys/class/infiniband_srp/srp-client-1/add_target
	scsi_round_trip
	echo 1 | tee /sys/class/srp_remote_ports/*/delete
	eventually 30 fails scsi_disk
	eventually 30 omits 'type RC' rdma resource show qp
}

test_srp() {
	local server client group acl

	server=$(port_attr server 1 gids/0) client=$(port_attr client 1 gids/0)
	group=$TARGET/srpt/${server:20}/tpgt_1
	acl=$group/acls/${client:20}
	modprobe -a ib_srpt ib_srp
	export_disk "$group"
	mkdir -p "$acl/lun_0"
	ln -s "$group/lun/lun_0" "$acl/lun_0/disk"
	echo 1 >"$group/enable"
	off_and_on service_one_way srp_session

	rm "$acl/lun_0/disk"
	rmdir "$acl/lun_0" "$acl"
	unexport_disk "$group"
	rmmod ib_srp ib_srpt
}

# A connection lasts until its module goes.
rds_exchange() {
	modprobe rds_rdma
	timeout 100 python3 /tests/guest/rds_exchange.py "$CLIENT_IP" "$SERVER_IP"
	contains "$(rdma resource show qp link server/1)" 'type RC state RTS'
	rmmod rds_rdma
}

test_rds() {
	off_and_on service_paths rds_exchange
	rmdir $DISK "${DISK%/*}"
	storage_network_down
}
