// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

int probe = offsetof(struct ib_device_ops, size_ib_qp);
