// SPDX-License-Identifier: GPL-2.0
#include <linux/net.h>

int probe(struct socket *sock);
int probe(struct socket *sock)
{
	return sock->ops->setsockopt(sock, 0, 0, KERNEL_SOCKPTR(NULL), 0);
}
