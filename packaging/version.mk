# SPDX-License-Identifier: GPL-2.0

IB_AT_VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' \
	$(dir $(lastword $(MAKEFILE_LIST)))../dkms.conf)
