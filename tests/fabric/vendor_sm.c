// SPDX-License-Identifier: GPL-2.0
/* What other SMs do or might, and OpenSM does not, done to the SA's packets on their way. */

#include "sa_counts.h"
#include "vendor_sm.h"

#define PATH_SIZE		64
#define PATH_HOP_LIMIT		47
#define PATH_SL			53
#define PATH_RATE		55
#define RATE_SELECTOR		0xc0
#define CAP_MASK2_QOS		BIT(1)

static bool path_allowed(const struct ib_sa_mad *request)
{
	return request->mad_hdr.method != IB_SA_METHOD_GET_TABLE ||
	       request->sa_hdr.comp_mask & (IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_DLID);
}

/* A record counts from its Set to its Delete; leases and the SM's restarts are not followed. */
static bool service_allowed(struct fab_sa_client *client, const struct ib_sa_mad *request,
			    unsigned int limit)
{
	u8 method = request->mad_hdr.method;
	unsigned int i = 0;

	while (i < client->num_records &&
	       memcmp(client->records[i], request->data, FAB_RECORD_IDENTITY))
		i++;
	if (method == IB_SA_METHOD_DELETE && i < client->num_records)
		memmove(client->records[i], client->records[--client->num_records],
			FAB_RECORD_IDENTITY);
	if (method != IB_MGMT_METHOD_SET || i < client->num_records)
		return method != IB_SA_METHOD_GET_TABLE;
	if (client->num_records >= limit)
		return false;
	memcpy(client->records[client->num_records++], request->data, FAB_RECORD_IDENTITY);
	return true;
}

/* The "SA Enhanced Trust Model". The request has been counted. */
bool fab_policy_allows(struct fab_port *port, const struct ib_sa_mad *request)
{
	u32 limit = port->faults[FAB_PORT_HARDENED];

	lockdep_assert_held(&fab_lock);
	if (!limit)
		return true;

	switch (be16_to_cpu(request->mad_hdr.attr_id)) {
	case IB_SA_ATTR_PATH_REC:
		return path_allowed(request);
	case IB_SA_ATTR_SERVICE_REC:
		return service_allowed(port->sa_client, request, limit);
	case IB_SA_ATTR_NODE_REC:
	case IB_SA_ATTR_LINK_REC:
	case IB_SA_ATTR_SWITCH_REC:
		return false;
	default:
		return true;
	}
}

/* Give each path in one segment of a reply at least @hop_limit, and @rate and @sl unless 0. */
void fab_paths_rewrite(struct ib_sa_mad *reply, u8 hop_limit, u8 rate, u8 sl)
{
	unsigned int i, start = 0;

	if (be16_to_cpu(reply->mad_hdr.attr_id) != IB_SA_ATTR_PATH_REC || !(hop_limit | rate | sl))
		return;
	if (reply->rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE)
		start = (be32_to_cpu(reply->rmpp_hdr.seg_num) - 1) * IB_MGMT_SA_DATA;

	for (i = 0; i < IB_MGMT_SA_DATA; i++) {
		u8 *byte = &reply->data[i];

		if ((start + i) % PATH_SIZE == PATH_HOP_LIMIT)
			*byte = max(*byte, hop_limit);
		else if ((start + i) % PATH_SIZE == PATH_RATE && rate)
			*byte = (*byte & RATE_SELECTOR) | rate;
		else if ((start + i) % PATH_SIZE == PATH_SL && sl)
			*byte = (*byte & 0xf0) | sl;
	}
}

/* Take the claim of QoS out of the SA's ClassPortInfo. */
void fab_qos_hide(struct ib_sa_mad *reply)
{
	struct ib_class_port_info *info = (struct ib_class_port_info *)reply->data;

	if (reply->mad_hdr.attr_id == IB_MGMT_CLASSPORTINFO_ATTR_ID)
		ib_set_cpi_capmask2(info, ib_get_cpi_capmask2(info) & ~CAP_MASK2_QOS);
}
