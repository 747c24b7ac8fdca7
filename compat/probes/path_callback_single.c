// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_sa.h>

static void done(int status, struct sa_path_rec *path, void *context)
{
}

int probe(void);
int probe(void)
{
	return ib_sa_path_rec_get(NULL, NULL, 0, NULL, 0, 0, 0, done, NULL, NULL);
}
