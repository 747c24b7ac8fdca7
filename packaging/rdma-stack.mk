# SPDX-License-Identifier: GPL-2.0
# For the Kbuild of ib_at or of a ULP: build against the RDMA stack that the kernel
# will load. OFA_DIR names a vendor's stack, or with "none" the kernel's own.

# Kbuild also reads this file to clean, which needs no stack.
ifeq ($(filter %/Makefile.clean,$(MAKEFILE_LIST)),)

ofa-dir := $(filter-out none,$(OFA_DIR))

# Headers can outlive their stack, so the search starts from the vendor's ib_core.
# In weak-updates that is a link to another kernel's, whose headers then count.
ifeq ($(OFA_DIR),)
ofa-places := $(addprefix $(OFA_ROOT)/lib/modules/$(KERNELRELEASE)/,updates extra weak-updates)
ofa-core := $(firstword $(shell find $(ofa-places) -name 'ib_core.ko*' ! -xtype l 2>/dev/null))
ifneq ($(ofa-core),)
ofa-release := $(shell realpath $(ofa-core) | sed 's|.*/lib/modules/||; s|/.*||')
ofa-dir := $(OFA_ROOT)/usr/src/ofa_kernel/$(shell uname -m)/$(ofa-release)
ifeq ($(wildcard $(ofa-dir)/Module.symvers),)
$(error $(ofa-core) replaces the kernel's ib_core, but $(ofa-dir) has no Module.symvers. \
	Install that stack's headers, or set OFA_DIR to their folder or to "none")
endif
endif
endif

ifneq ($(ofa-dir),)
ifneq ($(words $(wildcard $(filter /%,$(ofa-dir)/include/rdma $(ofa-dir)/Module.symvers))),2)
$(error "$(ofa-dir)" is not the absolute path of a folder with include/rdma and \
	Module.symvers; check OFA_DIR)
endif
# Only NOSTDINC_FLAGS comes before the kernel's own headers.
NOSTDINC_FLAGS += -I$(ofa-dir)/include -I$(ofa-dir)/include/uapi
# NVIDIA's headers rely on this one having come first.
LINUXINCLUDE += $(addprefix -include ,$(wildcard $(ofa-dir)/include/linux/compat-2.6.h))
KBUILD_EXTRA_SYMBOLS += $(ofa-dir)/Module.symvers
endif

# Say it once, though modpost reads this file too, and not under "make -s".
ifneq ($(filter %/Makefile.build,$(MAKEFILE_LIST)),)
ifneq ($(quiet),silent_)
$(info RDMA stack: $(or $(ofa-dir),the kernel's own))
endif
endif

endif
