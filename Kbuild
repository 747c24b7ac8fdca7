# SPDX-License-Identifier: GPL-2.0

include $(src)/packaging/rdma-stack.mk
include $(src)/compat/probe.mk
include $(src)/packaging/version.mk

obj-m += ib_at.o

# From the top layer down; see Documentation/architecture.md.
ib_at-y := module/main.o module/param_events.o module/port_events.o module/netdev_events.o \
	   module/netns_events.o module/reboot_events.o module/memory_events.o
ib_at-y += netlink/family.o netlink/lookup.o netlink/dump.o netlink/attrs.o netlink/policy.o \
	   netlink/notify.o netlink/multicast.o netlink/port_stats.o netlink/service.o \
	   netlink/lookup_reply.o netlink/user_limit.o netlink/neighbour_share.o
ib_at-y += local_service/control.o local_service/service.o local_service/tally.o \
	   local_service/neighbours.o local_service/wire.o
ib_at-y += ib_addr.o
ib_at-y += resolve/verify.o resolve/ip_to_gid.o resolve/invalidate.o resolve/mac.o \
	   resolve/repair.o resolve/private_data.o resolve/owners.o resolve/alternate.o \
	   resolve/cm_peer.o resolve/peer_addr.o resolve/watch.o resolve/watch_schedule.o \
	   resolve/watch_check.o resolve/membership.o
ib_at-y += ib_arp.o ib_ats.o ib_sa_path.o
ib_at-y += ats/publish.o ats/exchange.o ats/search.o ats/policy.o ats/record.o
ib_at-y += path/decide.o path/probe.o path/probe_mad.o path/query.o path/table.o path/path_set.o \
	   path/audit.o path/peer.o path/path.o
ib_at-y += sa/node.o sa/group.o sa/keyed_query.o sa/info.o sa/shared_query.o sa/cache.o \
	   sa/path_record.o sa/client.o sa/resend.o sa/transport.o sa/congestion.o sa/wire.o
ib_at-y += host/route.o host/addresses.o host/ifaddr.o host/neighbours.o host/mac.o host/port.o
ib_at-y += core/request.o core/wait.o core/failures.o core/error.o core/stats.o core/trace.o \
	   core/failure_groups.o core/events.o core/params.o core/service_ids.o \
	   core/workqueues.o core/tree.o

ccflags-y += -I$(src) -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
CFLAGS_module/main.o += -DIB_AT_VERSION='"$(IB_AT_VERSION)"'

# What only a test guest loads. "make guest" names the folders.
obj-m += $(IB_AT_EXTRA)

# The KUnit suites call functions that no ULP may.
ifneq ($(and $(CONFIG_KUNIT),$(filter kunit/,$(IB_AT_EXTRA))),)
ib_at-y += kunit/exports.o
endif
