// SPDX-License-Identifier: GPL-2.0
/*
 * Speaks ATS as other stacks do, through libibumad. It shares no code with
 * ib_at.ko, so that a mistake in the format cannot hide on both sides.
 */

#include <arpa/inet.h>
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRIMARY_ID	0x10000ce100415453ULL
#define SA_HEADER	offsetof(struct umad_sa_packet, data)
#define NO_RECORDS	0x0300
#define TIMEOUT_MS	1000
#define RETRIES		3

struct record {
	__u64 id;
	__u8 gid[16];
	__u16 pkey;
	__u16 reserved;
	__u32 lease;
	__u8 key[16];
	char name[64];
	__u8 address[16];
	char rest[48];
};

/* A stack's method for reading, and its component masks. */
static const struct style {
	const char *name;
	__u8 method;
	__u64 by_address, by_gid, write;
} styles[] = {
	{ "plain", UMAD_SA_METHOD_GET_TABLE, 0x7fffc0, 0x42, 0x7fffd7 },
	{ "windows", UMAD_SA_METHOD_GET_TABLE, 0x7fffd4, 0x56, 0x7fffd7 },
	{ "illumos", UMAD_SA_METHOD_GET_TABLE, 0x7fffc1, 0x47, 0x7ffff7 },
	{ "openib", UMAD_METHOD_GET, 0x7fff81, 0x3, 0x1ffffffff7 },
	{}
};

static const struct style *style = styles;
static struct record record = { .name = "DAPL Address Translation Service" };
static unsigned long slot, count = 1, step;
static bool have_gid;
static int port_id, agent, sm_lid;

static void misused(void)
{
	errx(2, "usage: ats_peer HCA read|write|delete [style plain|windows|illumos|openib]\n"
	     "\t[gid GID] [ip IP] [slot N] [pkey N] [lease SECONDS] [name TEXT] [count N]\n"
	     "\t[step N], which each further slot adds to the address's last byte\n"
	     "read asks by GID if there is one, else by IP, and prints SLOT GID IP PKEY.\n"
	     "write and delete take count slots. From 256 on, a slot sets bits 24-31 of the ID.");
}

static __u64 id_of(unsigned long number)
{
	return (PRIMARY_ID & ~0xffULL) + ((PRIMARY_ID + number) & 0xff) + (number >> 8 << 24);
}

static unsigned long slot_of(const struct record *found)
{
	__u64 id = be64toh(found->id);

	return ((id - PRIMARY_ID) & 0xff) | ((id ^ PRIMARY_ID) >> 24 << 8);
}

static void parse_option(const char *key, const char *value)
{
	unsigned long number = strtoul(value, NULL, 0);

	if (!strcmp(key, "style")) {
		for (style = styles; strcmp(style->name, value);)
			if (!(++style)->name)
				misused();
	} else if (!strcmp(key, "gid")) {
		have_gid = true;
		if (inet_pton(AF_INET6, value, record.gid) != 1)
			misused();
	} else if (!strcmp(key, "ip")) {
		if (inet_pton(AF_INET, value, record.address + 12) != 1 &&
		    inet_pton(AF_INET6, value, record.address) != 1)
			misused();
	} else if (!strcmp(key, "name")) {
		memset(record.name, 0, sizeof(record.name));
		snprintf(record.name, sizeof(record.name), "%s", value);
	} else if (!strcmp(key, "slot")) {
		slot = number;
	} else if (!strcmp(key, "step")) {
		step = number;
	} else if (!strcmp(key, "count")) {
		count = number;
	} else if (!strcmp(key, "pkey")) {
		record.pkey = htobe16(number);
	} else if (!strcmp(key, "lease")) {
		record.lease = htobe32(number);
	} else {
		misused();
	}
}

static void open_port(const char *hca)
{
	umad_port_t port;

	if (umad_init() || umad_get_port(hca, 1, &port))
		errx(1, "%s has no port 1", hca);
	sm_lid = port.sm_lid;
	umad_release_port(&port);
	port_id = umad_open_port(hca, 1);
	if (port_id < 0)
		errx(1, "cannot open %s: %s", hca, strerror(-port_id));
	agent = umad_register(port_id, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 1, NULL);
	if (agent < 0)
		errx(1, "cannot register with %s: %s", hca, strerror(-agent));
}

/* Send the record. The reply lasts until the next call; @length is its size. */
static struct umad_sa_packet *transact(__u8 method, __u64 mask, int *length)
{
	static __u32 tid;
	static void *umad;
	struct umad_sa_packet *mad;
	int ret;

	free(umad);
	*length = sizeof(*mad);
	umad = calloc(1, umad_size() + *length);
	if (!umad)
		err(1, "calloc");
	mad = umad_get_mad(umad);
	mad->mad_hdr = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.method = method,
		.tid = htobe64(++tid),
		.attr_id = htobe16(UMAD_SA_ATTR_SERVICE_REC),
	};
	mad->comp_mask = htobe64(mask);
	memcpy(mad->data, &record, sizeof(record));
	umad_set_addr(umad, sm_lid, 1, 0, UMAD_QKEY);
	if (umad_send(port_id, agent, umad, *length, TIMEOUT_MS, RETRIES))
		err(1, "send");

	while ((ret = umad_recv(port_id, umad, length, -1)) == -ENOSPC) {
		umad = realloc(umad, umad_size() + *length);
		if (!umad)
			err(1, "realloc");
	}
	if (ret < 0 || umad_status(umad))
		errx(1, "no reply from the SA");
	mad = umad_get_mad(umad);
	if (mad->mad_hdr.status && be16toh(mad->mad_hdr.status) != NO_RECORDS)
		errx(1, "the SA answers with status 0x%04x", be16toh(mad->mad_hdr.status));
	return mad;
}

static int by_slot(const void *left, const void *right)
{
	return (int)slot_of(left) - (int)slot_of(right) ?: memcmp(left, right, sizeof(record));
}

static void print_record(const struct record *found)
{
	static const __u8 zeros[12];
	char gid[INET6_ADDRSTRLEN], ip[INET6_ADDRSTRLEN];
	bool v4 = !memcmp(found->address, zeros, sizeof(zeros));

	printf("%lu %s %s 0x%04x\n", slot_of(found),
	       inet_ntop(AF_INET6, found->gid, gid, sizeof(gid)),
	       inet_ntop(v4 ? AF_INET : AF_INET6, found->address + (v4 ? 12 : 0), ip, sizeof(ip)),
	       be16toh(found->pkey));
}

static void read_records(void)
{
	struct umad_sa_packet *reply;
	struct record *found;
	size_t i, total;
	int length;

	record.id = htobe64(PRIMARY_ID);
	reply = transact(style->method, have_gid ? style->by_gid : style->by_address, &length);
	total = reply->mad_hdr.status ? 0 : (length - SA_HEADER) / sizeof(record);
	found = (struct record *)((char *)reply + SA_HEADER);
	qsort(found, total, sizeof(record), by_slot);
	for (i = 0; i < total; i++)
		print_record(&found[i]);
}

static void change_records(__u8 method, __u64 mask)
{
	int length;

	if (!have_gid)
		misused();
	if (!strcmp(style->name, "windows"))
		memcpy(record.gid, "\xfe\x80\0\0\0\0\0\0", 8);
	else if (!strcmp(style->name, "illumos"))
		memset(record.key, 0x5a, sizeof(record.key));
	else if (!strcmp(style->name, "openib"))
		snprintf(record.rest, sizeof(record.rest), "peer.example.org");

	for (; count; count--) {
		record.id = htobe64(id_of(slot++));
		if (transact(method, mask, &length)->mad_hdr.status)
			errx(1, "no such record");
		record.address[15] += step;
	}
}

int main(int argc, char **argv)
{
	int i;

	if (argc < 3 || !(argc % 2))
		misused();
	record.pkey = htobe16(0xffff);
	record.lease = htobe32(UINT32_MAX);
	for (i = 3; i < argc; i += 2)
		parse_option(argv[i], argv[i + 1]);

	open_port(argv[1]);
	if (!strcmp(argv[2], "read"))
		read_records();
	else if (!strcmp(argv[2], "write"))
		change_records(UMAD_METHOD_SET, style->write);
	else if (!strcmp(argv[2], "delete"))
		change_records(UMAD_SA_METHOD_DELETE, 0x7);
	else
		misused();
	return 0;
}
