/* SPDX-License-Identifier: GPL-2.0 */
/* Replies as JSON objects, which tables are made from too. */
#ifndef IBAT_RECORD_H
#define IBAT_RECORD_H

#include <json.h>
#include <libmnl/libmnl.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/* Over a JSON array that holds no null. */
#define for_each_item(item, array) \
	for (size_t item##_at = 0; ((item) = json_object_array_get_idx(array, item##_at++));)

const char *bytes_text(const void *bytes, size_t size, char text[INET6_ADDRSTRLEN]);
json_object *record_failure(int error, const char *reason, const char *message);
void record_set(json_object *record, const char *key, const char *text);
void record_set_bytes(json_object *record, const char *key, const void *bytes, size_t size);
void record_set_number(json_object *record, const char *key, uint64_t value);
void record_set_flag(json_object *record, const char *key, bool value);
const char *record_get(json_object *record, const char *key);
uint64_t record_number(json_object *record, const char *key);
bool record_is(json_object *record, const char *key, const char *word);
void record_merge(json_object *record, json_object *other);
void record_rename(json_object *record, const char *from, const char *to);
void record_set_list(json_object *record, const char *key, const struct nlmsghdr *reply,
		     uint16_t type);
bool record_lists(json_object *record, const char *key, const char *word);
void record_fill_nest(json_object *record, const struct nlattr *nest);
void record_fill(json_object *record, const struct nlmsghdr *reply);
json_object *record_of(const struct nlmsghdr *reply);
json_object *record_append(json_object *records, const struct nlmsghdr *reply);
void record_collect(const struct nlmsghdr *reply, void *records);
void record_default_false(json_object *record, const char *key);
void record_add_paths(json_object *records, json_object *record, const struct nlmsghdr *reply);

#endif
