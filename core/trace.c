// SPDX-License-Identifier: GPL-2.0

/* sparse cannot follow the tracepoint macros. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "core/trace.h"
#endif
