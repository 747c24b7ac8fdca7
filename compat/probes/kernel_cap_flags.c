// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

int probe = IBK_LOCAL_DMA_LKEY;
