/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_QUALIFY_QUALIFY_H
#define IBAT_QUALIFY_QUALIFY_H

int do_qualify(char **argv);

#endif
