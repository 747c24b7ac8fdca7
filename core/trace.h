/* SPDX-License-Identifier: GPL-2.0 */
/* A tracepoint at each stage and each failure. IPv4 addresses are in the mapped form. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_at

#if !defined(IB_AT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IB_AT_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_mad.h>

#include "core/error.h"

DECLARE_EVENT_CLASS(ib_at_hop,
	TP_PROTO(const struct in6_addr *dst, const struct net_device *dev, bool flag),
	TP_ARGS(dst, dev, flag),
	TP_STRUCT__entry(__array(u8, dst, 16)
			 __array(char, dev, IFNAMSIZ)
			 __field(bool, flag)),
	TP_fast_assign(memcpy(__entry->dst, dst, 16);
		       strscpy(__entry->dev, dev->name, IFNAMSIZ);
		       __entry->flag = flag;),
	TP_printk("dst=%pI6c dev=%s gateway=%d", __entry->dst, __entry->dev, __entry->flag)
);

DEFINE_EVENT(ib_at_hop, ib_at_route,
	TP_PROTO(const struct in6_addr *dst, const struct net_device *dev, bool flag),
	TP_ARGS(dst, dev, flag)
);

DEFINE_EVENT_PRINT(ib_at_hop, ib_at_solicit,
	TP_PROTO(const struct in6_addr *dst, const struct net_device *dev, bool flag),
	TP_ARGS(dst, dev, flag),
	TP_printk("dst=%pI6c dev=%s valid=%d", __entry->dst, __entry->dev, __entry->flag)
);

TRACE_EVENT(ib_at_neighbour,
	TP_PROTO(const struct in6_addr *dst, const union ib_gid *dgid),
	TP_ARGS(dst, dgid),
	TP_STRUCT__entry(__array(u8, dst, 16)
			 __array(u8, dgid, 16)),
	TP_fast_assign(memcpy(__entry->dst, dst, 16);
		       memcpy(__entry->dgid, dgid, 16);),
	TP_printk("dst=%pI6c dgid=%pI6c", __entry->dst, __entry->dgid)
);

DECLARE_EVENT_CLASS(ib_at_answer,
	TP_PROTO(const void *peer, unsigned int count, u8 origin),
	TP_ARGS(peer, count, origin),
	TP_STRUCT__entry(__array(u8, peer, 16)
			 __field(unsigned int, count)
			 __field(u8, origin)),
	TP_fast_assign(memcpy(__entry->peer, peer, 16);
		       __entry->count = count;
		       __entry->origin = origin;),
	TP_printk("peer=%pI6c count=%u from=%s", __entry->peer, __entry->count,
		  __print_symbolic(__entry->origin, { 0, "sa" }, { 1, "cache" }, { 2, "stale" }))
);

DEFINE_EVENT(ib_at_answer, ib_at_ats,
	TP_PROTO(const void *peer, unsigned int count, u8 origin),
	TP_ARGS(peer, count, origin)
);

DEFINE_EVENT(ib_at_answer, ib_at_path,
	TP_PROTO(const void *peer, unsigned int count, u8 origin),
	TP_ARGS(peer, count, origin)
);

DECLARE_EVENT_CLASS(ib_at_mad,
	TP_PROTO(const struct ib_mad_agent *agent, const struct ib_mad_hdr *request, u32 detail),
	TP_ARGS(agent, request, detail),
	TP_STRUCT__entry(__array(char, ibdev, IB_DEVICE_NAME_MAX)
			 __field(u64, tid)
			 __field(u32, port)
			 __field(u32, detail)
			 __field(u16, attr)
			 __field(u8, method)),
	TP_fast_assign(strscpy(__entry->ibdev, agent->device->name, IB_DEVICE_NAME_MAX);
		       __entry->tid = be64_to_cpu(request->tid);
		       __entry->port = agent->port_num;
		       __entry->detail = detail;
		       __entry->attr = be16_to_cpu(request->attr_id);
		       __entry->method = request->method;),
	TP_printk("port=%s/%u tid=%llx attr=0x%x method=0x%x send=%u", __entry->ibdev,
		  __entry->port, __entry->tid, __entry->attr, __entry->method, __entry->detail)
);

DEFINE_EVENT(ib_at_mad, ib_at_sa_send,
	TP_PROTO(const struct ib_mad_agent *agent, const struct ib_mad_hdr *request, u32 detail),
	TP_ARGS(agent, request, detail)
);

DEFINE_EVENT_PRINT(ib_at_mad, ib_at_sa_reply,
	TP_PROTO(const struct ib_mad_agent *agent, const struct ib_mad_hdr *request, u32 detail),
	TP_ARGS(agent, request, detail),
	TP_printk("port=%s/%u tid=%llx status=0x%04x", __entry->ibdev, __entry->port,
		  __entry->tid, __entry->detail)
);

TRACE_EVENT(ib_at_fail,
	TP_PROTO(const struct in6_addr *peer, const struct ib_at_error *error),
	TP_ARGS(peer, error),
	TP_STRUCT__entry(__array(u8, peer, 16)
			 __array(char, stage, 12)
			 __array(char, reason, 20)
			 __array(char, dev, IFNAMSIZ)),
	TP_fast_assign(memcpy(__entry->peer, peer, 16);
		       strscpy(__entry->stage, ib_at_stage_name(error->stage), 12);
		       strscpy(__entry->reason, ib_at_reason_name(error->reason), 20);
		       strscpy(__entry->dev, error->ifname, IFNAMSIZ);),
	TP_printk("peer=%pI6c stage=%s reason=%s dev=%s", __entry->peer, __entry->stage,
		  __entry->reason, __entry->dev)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
