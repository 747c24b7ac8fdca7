// SPDX-License-Identifier: GPL-2.0
/* The local service's state, and its tally for the last minutes and since loading. */

#include "local_service/control.h"
#include "local_service/tally.h"
#include "netlink/attrs.h"
#include "netlink/service.h"

static_assert(IB_AT_A_AUDITS_DIFFERED - IB_AT_A_QUERIES == (int)IB_AT_TALLY_AUDITS_DIFFERED);

static int put_service(struct sk_buff *skb, bool recent)
{
	static const char * const modes[] = {
		[IB_AT_SERVICE_OFF] = "off",
		[IB_AT_SERVICE_ON] = "on",
		[IB_AT_SERVICE_OBSERVE] = "observe",
	};
	struct ib_at_service_state state = ib_at_service_state();
	struct ib_at_tally tally;
	unsigned int i;

	ib_at_tally_read(&tally, recent);
	if (nla_put_string(skb, IB_AT_A_ASKED, modes[state.asked]) ||
	    nla_put_string(skb, IB_AT_A_RUNNING, modes[state.running]) ||
	    (state.error && nla_put_u32(skb, IB_AT_A_ERRNO, -state.error)) ||
	    ib_at_put_u64(skb, IB_AT_A_SPAN_MS, jiffies64_to_msecs(tally.span)))
		return -EMSGSIZE;
	for (i = 0; i < IB_AT_TALLY_ITEMS; i++)
		if (ib_at_put_u64(skb, IB_AT_A_QUERIES + i, tally.counts[i]))
			return -EMSGSIZE;
	return 0;
}

int ib_at_service_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	long *sent = &cb->args[0];

	while (*sent < 2 && !ib_at_dump_one(skb, cb, put_service(skb, !*sent)))
		++*sent;
	return skb->len;
}
