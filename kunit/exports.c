// SPDX-License-Identifier: GPL-2.0
/* What the suites call inside ib_at.ko. Linked into it only when they are built. */

#include <linux/export.h>

#include "ats/record.h"
#include "core/error.h"
#include "core/request.h"
#include "local_service/wire.h"
#include "path/decide.h"
#include "path/path.h"
#include "path/path_set.h"
#include "sa/congestion.h"
#include "sa/path_record.h"

EXPORT_SYMBOL_GPL(ib_at_ats_assign);
EXPORT_SYMBOL_GPL(ib_at_ats_compact);
EXPORT_SYMBOL_GPL(ib_at_ats_fill_by_gid);
EXPORT_SYMBOL_GPL(ib_at_ats_fill_by_ip);
EXPORT_SYMBOL_GPL(ib_at_ats_fill_delete);
EXPORT_SYMBOL_GPL(ib_at_ats_fill_set);
EXPORT_SYMBOL_GPL(ib_at_ats_read);
EXPORT_SYMBOL_GPL(ib_at_ats_slot_of);
EXPORT_SYMBOL_GPL(ib_at_attempt_failed);
EXPORT_SYMBOL_GPL(ib_at_backoff_ms);
EXPORT_SYMBOL_GPL(ib_at_decide);
EXPORT_SYMBOL_GPL(ib_at_defer);
EXPORT_SYMBOL_GPL(ib_at_fail);
EXPORT_SYMBOL_GPL(ib_at_failure_record);
EXPORT_SYMBOL_GPL(ib_at_ls_hand_back);
EXPORT_SYMBOL_GPL(ib_at_ls_parse);
EXPORT_SYMBOL_GPL(ib_at_ls_set_dgid);
EXPORT_SYMBOL_GPL(ib_at_ls_set_path);
EXPORT_SYMBOL_GPL(ib_at_net_id);
EXPORT_SYMBOL_GPL(ib_at_path_answers);
EXPORT_SYMBOL_GPL(ib_at_path_query_fill);
EXPORT_SYMBOL_GPL(ib_at_path_set_clear);
EXPORT_SYMBOL_GPL(ib_at_path_set_find);
EXPORT_SYMBOL_GPL(ib_at_path_set_read);
EXPORT_SYMBOL_GPL(ib_at_path_set_record);
EXPORT_SYMBOL_GPL(ib_at_path_set_unpack);
EXPORT_SYMBOL_GPL(ib_at_reached);
EXPORT_SYMBOL_GPL(ib_at_reason_errno);
EXPORT_SYMBOL_GPL(ib_at_reason_name);
EXPORT_SYMBOL_GPL(ib_at_requests_end);
EXPORT_SYMBOL_GPL(ib_at_requests_wake);
EXPORT_SYMBOL_GPL(ib_at_rtt_sample);
EXPORT_SYMBOL_GPL(ib_at_sa_reply_open);
EXPORT_SYMBOL_GPL(ib_at_sa_reply_read);
EXPORT_SYMBOL_GPL(ib_at_sa_reply_read_path);
EXPORT_SYMBOL_GPL(ib_at_sa_unpack_path);
EXPORT_SYMBOL_GPL(ib_at_stage_name);
EXPORT_SYMBOL_GPL(ib_at_started);
EXPORT_SYMBOL_GPL(ib_at_submit_refuse);
EXPORT_SYMBOL_GPL(ib_at_submit_slowly);
EXPORT_SYMBOL_GPL(ib_at_tree_add);
EXPORT_SYMBOL_GPL(ib_at_tree_seek);
EXPORT_SYMBOL_GPL(ib_at_waited);
EXPORT_SYMBOL_GPL(ib_at_waiter_add);
EXPORT_SYMBOL_GPL(ib_at_waiter_next);
EXPORT_SYMBOL_GPL(ib_at_wake_up);
EXPORT_SYMBOL_GPL(ib_at_wake_up_here);
EXPORT_PER_CPU_SYMBOL_GPL(ib_at_stats);
