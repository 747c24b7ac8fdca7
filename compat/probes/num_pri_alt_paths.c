// SPDX-License-Identifier: GPL-2.0
#include <rdma/rdma_cm.h>

struct rdma_route probe = { .num_pri_alt_paths = 1 };
