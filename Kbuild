# SPDX-License-Identifier: GPL-2.0

# A vendor's RDMA stack. Only NOSTDINC_FLAGS comes before the kernel's own headers.
ifneq ($(OFA_DIR),)
NOSTDINC_FLAGS += -I$(OFA_DIR)/include -I$(OFA_DIR)/include/uapi
KBUILD_EXTRA_SYMBOLS += $(OFA_DIR)/Module.symvers
endif

include $(src)/compat/probe.mk
include $(src)/packaging/version.mk

obj-m += ib_at.o

ib_at-y := ib_addr.o ib_arp.o ib_ats.o ib_ats_call.o ib_ats_publish.o ib_ats_record.o \
	   ib_error.o ib_events.o ib_failures.o ib_forget.o ib_forward.o ib_local_addr.o \
	   ib_local_service.o ib_ls_wire.o ib_mac.o ib_main.o ib_netlink.o \
	   ib_netlink_lookup.o ib_netlink_put.o ib_netlink_show.o ib_params.o \
	   ib_path_query.o ib_peer.o ib_port.o ib_private_data.o ib_request.o ib_route.o \
	   ib_sa_batch.o ib_sa_cache.o ib_sa_client.o ib_sa_lookup.o ib_sa_path.o \
	   ib_sa_wire.o ib_stats.o ib_trace.o ib_user_limit.o

ccflags-y += -I$(src) -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
CFLAGS_ib_main.o += -DIB_AT_VERSION='"$(IB_AT_VERSION)"'

# What only a test guest loads. "make guest" names the folders.
obj-m += $(IB_AT_EXTRA)

# The KUnit suites call functions that no ULP may.
ifneq ($(and $(CONFIG_KUNIT),$(filter kunit/,$(IB_AT_EXTRA))),)
ib_at-y += kunit/exports.o
endif
