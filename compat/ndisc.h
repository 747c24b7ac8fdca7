/* SPDX-License-Identifier: GPL-2.0 */
/* Sending a neighbour solicitation, which Linux exports only from 5.18 on. */
#ifndef COMPAT_NDISC_H
#define COMPAT_NDISC_H

#include <net/addrconf.h>
#include <net/ip6_checksum.h>
#include <net/ndisc.h>

#ifdef HAVE_NDISC_NS_CREATE
static inline void compat_send_ns(struct net_device *dev, const struct in6_addr *target,
				  const struct in6_addr *group, const struct in6_addr *src)
{
	struct sk_buff *skb = ndisc_ns_create(dev, target, src, 0);

	if (skb)
		ndisc_send_skb(skb, group, src);
}
#else
#include <linux/if_infiniband.h>

/* As RFC 4391 has it for IPoIB. */
struct compat_solicitation {
	struct ipv6hdr ip;
	struct icmp6hdr icmp;
	struct in6_addr target;
	struct nd_opt_hdr option;
	u8 pad[2];
	u8 hwaddr[INFINIBAND_ALEN];
};

/* It goes straight to the device, as an ARP request does. */
static inline void compat_send_ns(struct net_device *dev, const struct in6_addr *target,
				  const struct in6_addr *group, const struct in6_addr *src)
{
	const unsigned int length = sizeof(struct compat_solicitation) - sizeof(struct ipv6hdr);
	struct compat_solicitation *ns;
	char hwgroup[INFINIBAND_ALEN];
	struct sk_buff *skb;

	skb = netdev_alloc_skb(dev, LL_RESERVED_SPACE(dev) + sizeof(*ns));
	if (!skb)
		return;
	skb->protocol = htons(ETH_P_IPV6);
	skb_reserve(skb, LL_RESERVED_SPACE(dev));
	skb_reset_network_header(skb);
	ns = skb_put(skb, sizeof(*ns));
	*ns = (struct compat_solicitation){
		.ip = {
			.version = 6,
			.payload_len = htons(length),
			.nexthdr = IPPROTO_ICMPV6,
			.hop_limit = U8_MAX,
			.saddr = *src,
			.daddr = *group,
		},
		.icmp.icmp6_type = NDISC_NEIGHBOUR_SOLICITATION,
		.target = *target,
		.option = { ND_OPT_SOURCE_LL_ADDR, NDISC_OPT_SPACE(INFINIBAND_ALEN) / 8 },
	};
	memcpy(ns->hwaddr, dev->dev_addr, INFINIBAND_ALEN);
	ns->icmp.icmp6_cksum = csum_ipv6_magic(src, group, length, IPPROTO_ICMPV6,
					       csum_partial(&ns->icmp, length, 0));

	ipv6_ib_mc_map(group, dev->broadcast, hwgroup);
	if (dev_hard_header(skb, dev, ETH_P_IPV6, hwgroup, NULL, skb->len) < 0)
		kfree_skb(skb);
	else
		dev_queue_xmit(skb);
}
#endif

#endif
