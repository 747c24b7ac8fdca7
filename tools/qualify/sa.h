/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_QUALIFY_SA_H
#define IBAT_QUALIFY_SA_H

#include "qualify/context.h"

bool check_sa_answers(struct trial *trial);
void check_sa_habits(struct trial *trial);
void check_own_record(struct trial *trial);

#endif
