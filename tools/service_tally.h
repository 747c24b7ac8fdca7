/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_SERVICE_TALLY_H
#define IBAT_SERVICE_TALLY_H

#include <json.h>

/* The places in what service_read() returns. */
enum { LAST_MINUTES, SINCE_LOADING };

json_object *service_read(void);
char *service_summary(json_object *tally);
int do_service(char **argv);

#endif
