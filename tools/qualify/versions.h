/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_QUALIFY_VERSIONS_H
#define IBAT_QUALIFY_VERSIONS_H

#include "qualify/context.h"

void report_host_versions(void);
void report_port_versions(const struct trial *trial);

#endif
