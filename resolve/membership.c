// SPDX-License-Identifier: GPL-2.0
/* For the doctor: does the SM count a port among the members of IPoIB's broadcast group? */

#include "host/route.h"
#include "resolve/membership.h"

static int membership_attempt(struct ib_at_attempt *attempt)
{
	const struct ib_at_gid_args *args = attempt->desc->args;
	struct ib_at_membership *result = attempt->desc->result;
	const struct ib_at_port_state *state;
	const struct ib_at_answer *answer;
	struct ib_at_endpoint local;
	int ret;

	if (!args->dgid.global.interface_id)
		return ib_at_fail(attempt, IB_AT_NOT_UNICAST);
	ret = ib_at_route_local(attempt, args, &local, &state);
	if (ret)
		return ret;
	answer = ib_at_group_ask(attempt, state, &local, &args->dgid);
	result->has_joined = !IS_ERR(answer) && ib_at_answer_group(answer);
	if (!IS_ERR(answer) && !result->has_joined)
		answer = ib_at_group_ask(attempt, state, &local, &(union ib_gid){});
	if (IS_ERR(answer))
		return PTR_ERR(answer);

	result->exists = ib_at_answer_group(answer);
	if (result->exists)
		result->group = *ib_at_answer_group(answer);
	return 0;
}

/* For the port that has the DGID of @args, in their partition. */
int ib_at_find_membership(struct ib_at_req *req, const struct ib_at_gid_args *args,
			  struct ib_at_membership *result)
{
	return ib_at_submit(req, &(const struct ib_at_req_desc){
		.resolve = membership_attempt,
		.net = args->net,
		.timeout_ms = args->timeout_ms,
		.args = args,
		.args_size = sizeof(*args),
		.result = result,
	});
}
