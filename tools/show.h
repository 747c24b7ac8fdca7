/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_SHOW_H
#define IBAT_SHOW_H

int do_mac(char **argv);
#include <json.h>

struct json_object *interface_read(unsigned int ifindex);
int do_local(char **argv);
int do_interfaces(char **argv);

#endif
