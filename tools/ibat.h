/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_H
#define IBAT_H

#include <json.h>
#include <libmnl/libmnl.h>
#include <net/ethernet.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "ib_at_netlink.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(n)			(1U << (n))
#define ATTRIBUTE(name)		__attribute__((name))

#define EXIT_USAGE		2
#define GID_PREFIX_SIZE		8
#define HWADDR_SIZE		20
#define PKEY_FULL		0x8000

/* Over a JSON array that holds no null. */
#define for_each_item(item, array) \
	for (size_t item##_at = 0; ((item) = json_object_array_get_idx(array, item##_at++));)

/* parse.c: single values. A malformed one ends the program. */

struct ip {
	int family;
	unsigned int scope;
	struct in6_addr bytes;
};

static inline size_t ip_size(const struct ip *ip)
{
	return ip->family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

static inline bool is_link_local(const struct ip *ip)
{
	return ip->family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&ip->bytes);
}

enum gid_form { GID_INVALID, GID_AS_IPV6, GID_IN_HWADDR, GID_GUID_ONLY };

bool is_word(const char *text, const char *word);
uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max);
unsigned int parse_interface(const char *text);
bool parse_numeric_ip(const char *text, struct ip *ip);
const char *parse_host(const char *text, int family, struct ip *ip);
enum gid_form scan_gid(const char *text, struct in6_addr *gid);
void parse_mac(const char *text, uint8_t mac[ETH_ALEN]);

/* options.c: the keywords of a command line */

enum option {
	OPT_FROM, OPT_DEV, OPT_VIA, OPT_TIMEOUT, OPT_TOS, OPT_TCP_PORT, OPT_SERVICE_ID, OPT_QOS,
	OPT_TCLASS, OPT_MTU, OPT_COUNT, OPT_FRESH, OPT_NO_STALE, OPT_NO_CONFIRM, OPTIONS
};

#define GID_OPTIONS	(BIT(OPT_DEV) | BIT(OPT_TIMEOUT))
#define ADDR_OPTIONS	(GID_OPTIONS | BIT(OPT_FROM) | BIT(OPT_VIA) | BIT(OPT_TOS))
#define PATH_OPTIONS	(BIT(OPT_TCP_PORT) | BIT(OPT_SERVICE_ID) | BIT(OPT_QOS) | \
			 BIT(OPT_TCLASS) | BIT(OPT_MTU) | BIT(OPT_FRESH) | BIT(OPT_NO_STALE))

/* @value is as the kernel takes it, and 0 if not given. @words is what is no option. */
struct options {
	unsigned int given;
	uint64_t value[OPTIONS];
	struct ip from;
	char **words;
	unsigned int word_count;
};

void options_parse(struct options *options, char **argv, unsigned int allowed);
void options_set(struct options *options, enum option option, uint64_t value);
void options_put(struct nlmsghdr *request, const struct options *options);
void refuse_words(char **argv);

/* gid.c: GIDs that need the local ports to be understood */

void parse_gid(const char *text, unsigned int ifindex, struct in6_addr *gid);
bool names_gid(const char *text);

/* netlink.c */

typedef void (*reply_fn)(const struct nlmsghdr *reply, void *context);

struct mnl_socket *netlink_open(int bus);
int netlink_ask(struct mnl_socket *to, const struct nlmsghdr *request, reply_fn each,
		void *context);
const struct nlattr *find_attr(const struct nlmsghdr *message, size_t offset, uint16_t type);
bool module_loaded(void);
struct nlmsghdr *request_new(uint8_t cmd, uint16_t flags);
int request_try(const struct nlmsghdr *request, reply_fn each, void *context);
void request_run(const struct nlmsghdr *request, reply_fn each, void *context);
void request_dump(uint8_t cmd, reply_fn each, void *context);
ATTRIBUTE(noreturn) void request_failed(int error);
void events_subscribe(void);
int events_read(int stop_fd, reply_fn each, void *context);
const struct nlattr *reply_attr(const struct nlmsghdr *reply, uint16_t type);

/* record.c: replies as JSON objects, which tables are made from too */

const char *bytes_text(const void *bytes, size_t size, char text[INET6_ADDRSTRLEN]);
uint64_t attr_number(const struct nlattr *attr);
void record_set(json_object *record, const char *key, const char *text);
void record_set_bytes(json_object *record, const char *key, const void *bytes, size_t size);
void record_set_number(json_object *record, const char *key, uint64_t value);
void record_set_flag(json_object *record, const char *key, bool value);
const char *record_get(json_object *record, const char *key);
uint64_t record_number(json_object *record, const char *key);
void record_rename(json_object *record, const char *from, const char *to);
void record_fill(json_object *record, const struct nlmsghdr *reply);
json_object *record_of(const struct nlmsghdr *reply);
json_object *record_append(json_object *records, const struct nlmsghdr *reply);
void record_collect(const struct nlmsghdr *reply, void *records);
void record_default_false(json_object *record, const char *key);
void record_add_paths(json_object *records, json_object *record, const struct nlmsghdr *reply);

/* output.c */

extern bool json_output;

void *must(void *allocated);
char *printable(const char *text, bool keep_c0);
ATTRIBUTE(format(printf, 1, 0)) char *vformat(const char *format, va_list args);
ATTRIBUTE(format(printf, 1, 2)) void print_line(const char *format, ...);
ATTRIBUTE(format(printf, 1, 2)) void complain(const char *format, ...);
#define die(status, ...) do { complain(__VA_ARGS__); exit(status); } while (0)
const char *json_text(json_object *value);

/* table.c */

void print_records(json_object *records, const char *keys);
void print_dump(uint8_t cmd, reply_fn each, void *context, json_object *records, const char *keys);

/* The commands. Each takes the words after its name, and returns the exit status. */

int do_resolve(char **argv);
int do_path(char **argv);
int do_reverse(char **argv);
int do_verify(char **argv);
int do_mac(char **argv);
int do_local(char **argv);
int do_interfaces(char **argv);
int do_failures(char **argv);
int do_cache(char **argv);
int do_stats(char **argv);
int do_monitor(char **argv);
int do_doctor(char **argv);

/* lookup.c: for other commands */

json_object *look_up_one(uint8_t cmd, const struct ip *ip, const struct in6_addr *gid,
			 const struct options *options);
void resolve_to_gid(const struct options *options, struct in6_addr *gid);

#endif
