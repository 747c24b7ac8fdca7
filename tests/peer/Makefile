# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra
LDLIBS += -libumad

ats_peer: ats_peer.c

.PHONY: clean
clean:
	$(RM) ats_peer
