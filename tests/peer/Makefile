# SPDX-License-Identifier: GPL-2.0

CFLAGS ?= -O2 -g
CFLAGS += -Wall -Wextra
PROGRAMS = ats_peer raw_netlink on_terminal netns.so

.PHONY: all clean

all: $(PROGRAMS)

ats_peer: LDLIBS += -libumad
raw_netlink: LDLIBS += -lmnl

netns.so: netns.c
	$(CC) $(CFLAGS) $$(pkg-config --cflags bash) -shared -o $@ $<

clean:
	$(RM) $(PROGRAMS)
