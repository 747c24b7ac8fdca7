/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBAT_DOCTOR_CAUSES_H
#define IBAT_DOCTOR_CAUSES_H

#include "doctor/context.h"

bool found_rival_claims(const struct doctor *doctor, const struct link *link, const struct ip *ip,
			const char *subject);
void explain_no_arp_reply(const struct doctor *doctor, const struct link *link,
			  const struct ip *ip, const char *subject);
void explain_no_path(const struct doctor *doctor, const struct link *link,
		     const struct in6_addr *gid, const char *subject);

#endif
