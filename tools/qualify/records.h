/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_QUALIFY_RECORDS_H
#define IBAT_QUALIFY_RECORDS_H

#include "qualify/context.h"

void find_paths(struct trial *trial);
void check_records(struct trial *trial);

#endif
