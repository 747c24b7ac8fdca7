// SPDX-License-Identifier: GPL-2.0
/*
 * What a user without CAP_NET_ADMIN may ask of the fabric. Users share a fixed
 * number of allowances, so that a range of subordinate IDs buys little.
 */

#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/spinlock.h>

#include "ib_user_limit.h"

#define USER_BITS 4

struct ib_at_user {
	unsigned int open;
	unsigned int spent;
	unsigned long second;
};

static DEFINE_SPINLOCK(users_lock);
static struct ib_at_user users[1 << USER_BITS];

/* Returns NULL if @count more would be too many. */
struct ib_at_user *ib_at_user_open(kuid_t uid, unsigned int count)
{
	struct ib_at_user *user = &users[hash_32(__kuid_val(uid), USER_BITS)];

	spin_lock(&users_lock);
	if (user->open + count > IB_AT_USER_OPEN_MAX)
		user = NULL;
	else
		user->open += count;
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

/* The look-up cost the fabric nothing after all. */
void ib_at_user_refund(struct ib_at_user *user)
{
	spin_lock(&users_lock);
	user->spent -= !!user->spent;
	spin_unlock(&users_lock);
}
