// SPDX-License-Identifier: GPL-2.0
/*
 * One path for all services of a peer, where the SA makes no difference between them.
 *
 * An SA that does not claim QoS ignores service ID and QoS class. Its claim is cached
 * like a path, and is asked for again only where it can save a query; until then a question
 * is asked as it stands. Keys that differ only in what such an SA ignores are siblings.
 */

#include "core/params.h"
#include "sa/path_record.h"
#include "sa/path_table.h"
#include "sa/qos.h"

/* In CapabilityMask2 of the SA's ClassPortInfo. */
#define CAP_MASK2_QOS	BIT(1)
/* A claim that is on its way is waited for so long, even with no sibling in sight. */
#define BRIEF_WAIT	(HZ / 20)

struct ib_at_cache ib_at_qos_cache;
static const unsigned int claims_max = 1024;

static bool claims_qos(const struct ib_at_answer *claim)
{
	return claim->items[0];
}

static void claim_fill(struct ib_at_sa_query *query, struct ib_sa_mad *mad)
{
	ib_at_sa_fill_class_port_info(mad);
}

/* An SA that will not say is taken to have QoS, and is not asked again for a while. */
static void claim_done(struct ib_at_sa_query *query, struct ib_at_sa_reply *reply)
{
	if (reply->reason != IB_AT_SA_SILENT)
		reply->reason = IB_AT_OK;
	ib_at_shared_query_done(query, reply);
}

static struct ib_at_answer *claim_parse(const struct ib_at_shared_query *shared,
					struct ib_at_sa_reply *reply)
{
	struct ib_at_answer *claim = ib_at_answer_alloc(1, sizeof(claim->items[0]));
	struct ib_class_port_info info;

	if (!claim)
		return NULL;
	claim->count = 1;
	claim->items[0] = true;
	if (reply->left) {
		ib_at_sa_reply_read(reply, &info, sizeof(info));
		claim->items[0] = ib_get_cpi_capmask2(&info) & CAP_MASK2_QOS;
	}
	return claim;
}

static bool claim_keep(struct ib_at_port *port, struct ib_at_answer *claim)
{
	WRITE_ONCE(port->had_qos, claims_qos(claim));
	return true;
}

static const struct ib_at_query_type claim_type = {
	.query = {
		.fill = claim_fill,
		.done = claim_done,
		.release = ib_at_shared_query_free,
		.record_size = sizeof(struct ib_class_port_info),
	},
	.parse = claim_parse,
	.keep = claim_keep,
	.cache = &ib_at_qos_cache,
	.cache_max = &claims_max,
	.item_size = sizeof(u64),
};

static struct ib_at_key claim_key(u32 net, const struct ib_at_port *port, u8 gid_index)
{
	return (struct ib_at_key){
		.net = net,
		.port = port->id,
		.gid_index = gid_index,
		.flags = FIELD_PREP(IB_AT_KEY_KIND, IB_AT_KEY_QOS),
	};
}

/* Ask ahead of the local service's first burst, which would wait in vain if there is QoS. */
void ib_at_qos_prefetch(const struct ib_at_port_state *state)
{
	struct ib_at_question question = { .type = &claim_type, .state = state };

	if (!state->active || !state->gid_count)
		return;
	question.key = claim_key(ib_at_net_key(&init_net), state->port, state->gids[0].index);
	question.sgid = &state->gids[0].gid;
	rcu_read_lock();
	ib_at_refresh(&question, ib_at_cache_find(&ib_at_qos_cache, &question.key));
	rcu_read_unlock();
}

static enum ib_at_freshness freshness(const struct ib_at_question *question,
				      const struct ib_at_answer *entry)
{
	if (!entry)
		return IB_AT_INVALID;
	return ib_at_freshness(entry, &question->lifetimes, &question->state->gens, 0, jiffies);
}

static bool is_current(const struct ib_at_question *question, const struct ib_at_answer *entry)
{
	return freshness(question, entry) <= IB_AT_REFRESH_DUE;
}

/* The claim may be "QoS", so the path's own query must be left its time. */
static bool waited_enough(struct ib_at_attempt *attempt)
{
	unsigned int share = ib_at_has_fallback(attempt->req) ? 2 : 8;

	return ib_at_reached(attempt, ib_at_started(attempt) +
				      msecs_to_jiffies(ib_at_timeout_ms(attempt->desc) / share));
}

/* With no current claim: one that is worth waiting for, or NULL to ask as things stand. */
static struct ib_at_answer *learn_claim(struct ib_at_attempt *attempt,
					const struct ib_at_question *exact,
					const struct ib_at_question *plain,
					struct ib_at_question *about_qos, struct ib_at_answer *old)
{
	struct ib_at_port *port = exact->state->port;
	bool saves, asked, brief, in_demand = false;
	bool had_qos = READ_ONCE(port->had_qos);
	struct ib_at_sa *sa = port->sa;
	struct ib_at_answer *sibling, *claim;
	struct ib_at_key key = exact->key;

	if (exact->flags & IB_AT_FRESH)
		return NULL;
	sibling = ib_at_cache_find_sibling(exact->type->cache, &plain->key);
	/* In an outage, the claim serves stale as its paths do. */
	if (old && !had_qos && sibling && !(exact->flags & IB_AT_NO_STALE) &&
	    !ib_at_cache_peek(exact->type->cache, &exact->key) && ib_at_sa_silent_for(attempt, sa))
		goto ask;

	spin_lock_bh(&port->query_lock);
	saves = ib_at_shared_query_find_sibling(attempt, port, &key);
	asked = saves && ib_at_key_equal(&key, &exact->key);
	saves = saves || freshness(exact, sibling) == IB_AT_YOUNG || ib_at_path_table_has(plain);
	brief = !had_qos && ib_at_shared_query_find(about_qos) &&
		!ib_at_reached(attempt, ib_at_started(attempt) + BRIEF_WAIT);
	if (!asked && !saves && !brief && attempt->pending && !ib_at_in_background(attempt->req))
		in_demand = ib_at_path_table_is_wanted(plain);
	spin_unlock_bh(&port->query_lock);

	if (asked)
		return NULL;
	if (!had_qos && (saves || brief || !ib_at_sa_keeps_up(sa, UINT_MAX)) &&
	    !waited_enough(attempt))
		goto ask;
	if ((saves || in_demand) && !ib_at_in_background(attempt->req))
		ib_at_refresh(about_qos, old);
	return NULL;

ask:
	claim = ib_at_ask(attempt, about_qos);
	return IS_ERR(claim) && PTR_ERR(claim) != -EINPROGRESS ? NULL : claim;
}

/* Give @plain the key of whichever sibling answers it soonest. Returns that one's entry. */
static struct ib_at_answer *choose_sibling(struct ib_at_attempt *attempt,
					   struct ib_at_question *plain)
{
	struct ib_at_answer *entry = ib_at_cache_peek(plain->type->cache, &plain->key);
	struct ib_at_port *port = plain->state->port;

	if (is_current(plain, entry))
		return entry;
	entry = ib_at_cache_find_sibling(plain->type->cache, &plain->key);
	if (is_current(plain, entry) || (entry && ib_at_sa_silent_for(attempt, port->sa))) {
		plain->key = entry->key;
		return entry;
	}
	spin_lock_bh(&port->query_lock);
	ib_at_shared_query_find_sibling(attempt, port, &plain->key);
	spin_unlock_bh(&port->query_lock);
	return NULL;
}

/* Some SAs repeat the question in the record, and nobody may get another caller's. */
static bool repeats_question(const struct ib_at_answer *answer)
{
	return !IS_ERR(answer) && answer->count &&
	       (ib_at_answer_paths(answer)->service_id || ib_at_answer_paths(answer)->qos_class);
}

/* As ib_at_ask(), for a path. The question's key may become a sibling's. */
struct ib_at_answer *ib_at_qos_ask(struct ib_at_attempt *attempt, struct ib_at_question *question)
{
	struct ib_at_question plain, about_qos;
	struct ib_at_answer *claim, *answer;

	if (!READ_ONCE(ib_at_params.qos_service_ids))
		ib_at_key_drop_service_id(&question->key);
	plain = *question;
	ib_at_key_make_plain(&plain.key);
	if (ib_at_key_equal(&plain.key, &question->key) ||
	    is_current(question, ib_at_cache_peek(question->type->cache, &question->key)))
		return ib_at_ask(attempt, question);

	about_qos = *question;
	about_qos.type = &claim_type;
	about_qos.flags &= IB_AT_NO_STALE;
	about_qos.origin = IB_AT_FROM_CACHE;
	about_qos.key = claim_key(plain.key.net, plain.state->port, plain.key.gid_index);
	claim = ib_at_cache_find(&ib_at_qos_cache, &about_qos.key);
	if (!is_current(question, claim))
		claim = learn_claim(attempt, question, &plain, &about_qos, claim);
	if (IS_ERR(claim))
		return claim;
	if (!claim || claims_qos(claim))
		return ib_at_ask(attempt, question);

	/* A host that would refresh the claim as often as its one path does better without. */
	if (freshness(question, choose_sibling(attempt, &plain)) == IB_AT_YOUNG &&
	    freshness(question, claim) == IB_AT_REFRESH_DUE && !ib_at_in_background(attempt->req))
		ib_at_refresh(&about_qos, claim);
	answer = ib_at_ask(attempt, &plain);
	if (repeats_question(answer) && !ib_at_key_equal(&plain.key, &question->key))
		return ib_at_ask(attempt, question);

	question->key = plain.key;
	question->origin = plain.origin;
	if (about_qos.origin == IB_AT_FROM_STALE && plain.origin == IB_AT_FROM_CACHE)
		question->origin = IB_AT_FROM_STALE;
	return answer;
}
