# SPDX-License-Identifier: GPL-2.0
# Installing and packaging; see Documentation/installing.md.

include packaging/version.mk

prefix ?= /usr/local
bindir ?= $(prefix)/bin
includedir ?= $(prefix)/include
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
docdir ?= $(datadir)/doc/ib_at

# Debian's headers give "make kernelrelease" another name than uname's.
KVER ?= $(or $(shell cut -d'"' -f2 $(KDIR)/include/generated/utsrelease.h), \
	$(error KDIR has no kernel headers; name the kernel with KVER=))
moddir = /lib/modules/$(KVER)/updates
# A staged install leaves depmod to the package.
DEPMOD = $(if $(DESTDIR),,depmod $(KVER))

MODULE_FOLDERS = module netlink local_service resolve ats sa host core
DKMS_SOURCE = dkms.conf Kbuild uapi/ib_at_netlink.h \
	$(filter-out %.mod.c,$(wildcard ib_*.[ch] $(MODULE_FOLDERS:=/*.[ch]))) \
	packaging/dkms-symvers packaging/rdma-stack.mk packaging/version.mk \
	compat/probe.mk $(wildcard compat/*.h compat/probes/*.c)

.PHONY: install install-module install-tool install-headers install-dkms uninstall deb

install: install-module install-tool install-headers
	install -Dm644 packaging/modprobe.conf $(DESTDIR)$(docdir)/modprobe.conf

install-module: module
	install -Dm644 ib_at.ko $(DESTDIR)$(moddir)/ib_at.ko
	install -Dm644 Module.symvers $(DESTDIR)$(moddir)/ib_at.symvers
	$(DEPMOD)

install-tool: tools
	install -Dm755 tools/ibat $(DESTDIR)$(bindir)/ibat
	install -Dm644 tools/ibat.8 $(DESTDIR)$(mandir)/man8/ibat.8
	install -Dm644 tools/ibat.bash $(DESTDIR)$(datadir)/bash-completion/completions/ibat

install-headers:
	install -Dm644 -t $(DESTDIR)$(includedir)/ib_at ib_addr.h uapi/ib_at_netlink.h \
		packaging/rdma-stack.mk
	sed 's|@VERSION@|$(IB_AT_VERSION)|; s|@INCLUDEDIR@|$(includedir)|' packaging/ib_at.pc.in | \
		install -Dm644 /dev/stdin $(DESTDIR)$(datadir)/pkgconfig/ib_at.pc

install-dkms:
	install -d $(DESTDIR)/usr/src/ib_at-$(IB_AT_VERSION)
	cp --parents $(DKMS_SOURCE) $(DESTDIR)/usr/src/ib_at-$(IB_AT_VERSION)

uninstall:
	$(RM) $(addprefix $(DESTDIR),$(moddir)/ib_at.ko $(moddir)/ib_at.symvers $(bindir)/ibat \
		$(mandir)/man8/ibat.8 $(datadir)/bash-completion/completions/ibat \
		$(includedir)/ib_at/ib_addr.h $(includedir)/ib_at/ib_at_netlink.h \
		$(includedir)/ib_at/rdma-stack.mk $(datadir)/pkgconfig/ib_at.pc \
		$(docdir)/modprobe.conf)
	for dir in $(wildcard $(addprefix $(DESTDIR),$(moddir) $(includedir)/ib_at $(docdir))); do \
		rmdir --ignore-fail-on-non-empty $$dir || exit; \
	done
	$(DEPMOD)

# dpkg-buildpackage writes above its source, so it gets a copy.
deb:
	$(RM) -r debs
	mkdir -p debs/source
	cp -r --parents $(sort $(DKMS_SOURCE) Makefile README.md Documentation debian packaging tools) \
		debs/source
	sed "s/@VERSION@/$(IB_AT_VERSION)/; s/@DATE@/$$(date -R)/" debian/changelog.in \
		>debs/source/debian/changelog
	cd debs/source && dpkg-buildpackage --build=binary --no-sign
	$(RM) -r debs/source
