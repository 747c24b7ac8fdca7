/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_ASK_H
#define IBAT_ASK_H

#include "targets.h"

/* @record has a "reason" if it failed. The function takes it over. */
typedef void (*answer_fn)(const struct target *target, struct json_object *record,
			  const struct nlmsghdr *reply, void *context);

/* Set by a command whose failures are its findings, and no news for "ibat failures". */
extern bool only_testing;

void ask_each(uint8_t cmd, const struct targets *targets, const struct options *options,
	      answer_fn each, void *context);
void collect_answer(const struct target *target, struct json_object *record,
		    const struct nlmsghdr *reply, void *records);
json_object *ask_many(uint8_t cmd, const struct targets *targets, const struct options *options);
json_object *ask_ip(uint8_t cmd, const struct ip *ip, const struct options *options);
json_object *ask_gid(uint8_t cmd, const struct in6_addr *gid, const struct options *options);
void ask_lids(struct targets *targets, const struct options *options);

#endif
