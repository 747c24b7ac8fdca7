# SPDX-License-Identifier: GPL-2.0

include ../packaging/version.mk

PKG_CONFIG ?= pkg-config
PACKAGES = libmnl json-c libibumad

CFLAGS ?= -O2 -g
IBAT_CFLAGS = -std=gnu11 -Wall -Wextra -Wmissing-prototypes -D_GNU_SOURCE -I. -I../uapi \
	-DIB_AT_VERSION='"$(IB_AT_VERSION)"' \
	$(shell $(PKG_CONFIG) --cflags $(PACKAGES))
IBAT_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES))

OBJECTS = $(patsubst %.c,%.o,$(wildcard *.c */*.c))

.PHONY: clean

ibat: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(IBAT_LIBS)

%.o: %.c $(wildcard *.h */*.h) ../uapi/ib_at_netlink.h ../dkms.conf
	$(CC) $(IBAT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

record.o: errnos.inc

errnos.inc:
	macros=$$($(CC) $(CPPFLAGS) -E -dM -include errno.h -xc /dev/null) && echo "$$macros" | \
		sed -n 's/^#define \(E[A-Z0-9]*\) \([0-9][0-9]*\)$$/[\2] = "\1",/p' >$@

clean:
	$(RM) ibat errnos.inc $(OBJECTS)
