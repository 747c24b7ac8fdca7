/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_OPTIONS_H
#define IBAT_OPTIONS_H

#include <libmnl/libmnl.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "defs.h"
#include "parse.h"

enum option {
	OPT_FROM, OPT_DEV, OPT_VIA, OPT_TIMEOUT, OPT_TOS, OPT_TCP_PORT, OPT_SERVICE_ID, OPT_QOS,
	OPT_TCLASS, OPT_MTU, OPT_COUNT, OPT_FRESH, OPT_NO_STALE, OPT_NO_CONFIRM, OPT_PKEY,
	OPT_IBDEV, OPT_PORT, OPT_SGID, OPT_FILE, OPT_ALL, OPT_SINCE, OPT_REASON, OPT_PEER,
	OPT_GROUP, OPT_EACH, OPT_ANONYMOUS, OPT_SUFFIX, OPTIONS
};

#define PORT_OPTIONS	(BIT(OPT_PKEY) | BIT(OPT_IBDEV) | BIT(OPT_PORT) | BIT(OPT_SGID))
#define GID_OPTIONS	(PORT_OPTIONS | BIT(OPT_DEV) | BIT(OPT_TIMEOUT) | BIT(OPT_FRESH))
#define ADDR_OPTIONS	(GID_OPTIONS | BIT(OPT_FROM) | BIT(OPT_VIA) | BIT(OPT_TOS))
#define LIST_OPTIONS	(BIT(OPT_FILE) | BIT(OPT_ALL) | BIT(OPT_SUFFIX))
#define SERVICE_OPTIONS	(BIT(OPT_TCP_PORT) | BIT(OPT_SERVICE_ID) | BIT(OPT_QOS) | \
			 BIT(OPT_TCLASS) | BIT(OPT_MTU))
#define FAILURE_OPTIONS	(BIT(OPT_SINCE) | BIT(OPT_REASON) | BIT(OPT_PEER) | BIT(OPT_GROUP) | \
			 BIT(OPT_EACH))

/* @value is as the kernel takes it, and 0 if not given. @words is what is no option. */
struct options {
	unsigned int allowed;
	unsigned int given;
	uint64_t value[OPTIONS];
	const char *text[OPTIONS];
	struct ip from;
	struct in6_addr sgid;
	char **words;
	unsigned int word_count;
};

void options_parse(struct options *options, char **argv, unsigned int allowed);
void options_narrow(struct options *options, unsigned int allowed);
bool options_take_word(struct options *options, const char *word);
const char *options_nearest(const struct options *options, const char *word);
void options_refuse_typo(const struct options *options, const char *word);
void options_set(struct options *options, enum option option, uint64_t value);
void options_put(struct nlmsghdr *request, const struct options *options);
char *service_text(uint64_t service_id);
void refuse_words(char **argv);

#endif
