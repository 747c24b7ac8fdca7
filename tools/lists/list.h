/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_LISTS_LIST_H
#define IBAT_LISTS_LIST_H

#include <json.h>
#include <stdbool.h>

#define LIST_MAX 131072

enum list_kind { LIST_OF_HOSTS, LIST_OF_GIDS, LIST_OF_LIDS, LIST_OF_MACS };

/* @file is NULL for an argument. */
struct place {
	const char *file;
	size_t line;
};

struct listed {
	char *text;
	struct place place;
};

/**
 * struct list - peers as they were written, before any is looked up
 * @kind: what names them; a list of hosts may have addresses and GIDs too
 * @suffix: to be added to each host name, or NULL
 * @seen: if a peer is to count once, the set of those that are listed; else NULL
 * @place: what is being read
 * @mentions: how often a peer has been named
 * @items: the peers
 * @count: how many
 */
struct list {
	enum list_kind kind;
	const char *suffix;
	struct json_object *seen;
	struct place place;
	size_t mentions;
	struct listed *items;
	size_t count;
};

void place_enter(struct place place);
bool is_address(const char *word);
bool is_host_name(const char *word);
bool is_known_peer(const struct list *list, const char *word);
bool set_add(struct json_object *set, const char *text);
void list_add(struct list *list, const char *peer);

#endif
