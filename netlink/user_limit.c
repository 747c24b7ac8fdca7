// SPDX-License-Identifier: GPL-2.0
/* What a user without CAP_NET_ADMIN may ask of the fabric. */

#include <linux/jiffies.h>
#include <linux/spinlock.h>
#include <linux/user_namespace.h>

#include "netlink/user_limit.h"

/**
 * struct ib_at_user - one user's allowance; free for another once it is whole again
 * @uid: the user
 * @open: look-ups that are open
 * @spent: look-ups charged since @second
 * @second: when the present second began
 */
struct ib_at_user {
	kuid_t uid;
	unsigned int open;
	unsigned int spent;
	unsigned long second;
};

/* Guards users. */
static DEFINE_SPINLOCK(users_lock);
static struct ib_at_user users[IB_AT_USERS_MAX];

/* Whoever made a user namespace answers for all IDs in it, unless that was root. */
static kuid_t payer(const struct cred *cred)
{
	const struct user_namespace *ns;
	kuid_t uid = cred->uid;

	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

static struct ib_at_user *user_find(kuid_t uid)
{
	struct ib_at_user *user, *unused = NULL;

	lockdep_assert_held(&users_lock);

	for (user = users; user < users + IB_AT_USERS_MAX; user++) {
		if (uid_eq(user->uid, uid))
			return user;
		if (!user->open && (!user->spent || jiffies - user->second >= HZ))
			unused = user;
	}
	if (unused)
		*unused = (struct ib_at_user){ .uid = uid, .second = jiffies };
	return unused;
}

/* Returns NULL if @count more would be too many. */
struct ib_at_user *ib_at_user_open(const struct cred *cred, unsigned int count)
{
	struct ib_at_user *user;

	spin_lock(&users_lock);
	user = user_find(payer(cred));
	if (user && user->open + count <= IB_AT_USER_OPEN_MAX)
		user->open += count;
	else
		user = NULL;
	spin_unlock(&users_lock);
	return user;
}

void ib_at_user_close(struct ib_at_user *user, unsigned int count)
{
	spin_lock(&users_lock);
	user->open -= count;
	spin_unlock(&users_lock);
}

bool ib_at_user_charge(struct ib_at_user *user)
{
	bool allowed;

	spin_lock(&users_lock);
	if (jiffies - user->second >= HZ) {
		user->second = jiffies;
		user->spent = 0;
	}
	allowed = user->spent < IB_AT_USER_RATE;
	user->spent += allowed;
	spin_unlock(&users_lock);
	return allowed;
}

/* Is at least half of this second's allowance left? */
bool ib_at_user_has_spare(struct ib_at_user *user)
{
	bool spare;

	spin_lock(&users_lock);
	spare = user->spent <= IB_AT_USER_RATE / 2;
	spin_unlock(&users_lock);
	return spare;
}

/* The look-up cost the fabric nothing after all. */
void ib_at_user_refund(struct ib_at_user *user)
{
	spin_lock(&users_lock);
	user->spent -= !!user->spent;
	spin_unlock(&users_lock);
}
