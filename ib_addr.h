/* SPDX-License-Identifier: GPL-2.0 */
/*
 * InfiniBand address translation: the whole API of ib_at.ko.
 *
 * Zero an argument struct before filling it, as an initializer does. Zero
 * means "not given" unless a flag says otherwise, so later releases can add
 * fields.
 */
#ifndef IB_AT_ADDR_H
#define IB_AT_ADDR_H

#include <linux/completion.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/refcount.h>
#include <linux/sched/task_stack.h>
#include <linux/workqueue.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_sa.h>
#include <rdma/rdma_cm.h>
#include <rdma/rdma_cm_ib.h>

#define IB_AT_DEFAULT_TIMEOUT_MS	10000
#define IB_AT_MAX_TIMEOUT_MS		600000
/* Requests that one client may have waiting, and watches. */
#define IB_AT_MAX_PENDING		131072
/* Paths that one request may ask for: NumbPath has seven bits. */
#define IB_AT_MAX_PATHS			127
/* Addresses that ATS holds for one GID in one partition. */
#define IB_AT_MAX_ADDRS			256
/* How often a watch checks its path. */
#define IB_AT_DEFAULT_INTERVAL_MS	1000
#define IB_AT_MIN_INTERVAL_MS		10
#define IB_AT_MAX_INTERVAL_MS		600000
#define IB_AT_DEFAULT_GRACE_MS		5000
/* Room for any text from ib_at_format_error(). */
#define IB_AT_ERROR_TEXT_SIZE		128

/* How far a request had come when it failed. */
enum ib_at_stage {
	IB_AT_STAGE_REQUEST,
	IB_AT_STAGE_ROUTE,
	IB_AT_STAGE_NEIGHBOUR,
	IB_AT_STAGE_ATS,
	IB_AT_STAGE_SA,
};

/* Why a request failed, and the errno that goes with it. New ones go last. */
enum ib_at_reason {
	IB_AT_OK,
	IB_AT_BAD_ARGUMENT,		/* -EINVAL */
	IB_AT_BAD_TIMEOUT,		/* -EINVAL */
	IB_AT_NO_MEMORY,		/* -ENOMEM */
	IB_AT_TOO_MANY,			/* -EAGAIN */
	IB_AT_USER_LIMIT,		/* -EAGAIN */
	IB_AT_CANCELLED,		/* -ECANCELED */
	IB_AT_NAMESPACE_GONE,		/* -ENONET */
	IB_AT_BAD_FAMILY,		/* -EAFNOSUPPORT */
	IB_AT_NOT_UNICAST,		/* -EINVAL */
	IB_AT_NO_SCOPE,			/* -EINVAL */
	IB_AT_NO_INTERFACE,		/* -ENODEV */
	IB_AT_INTERFACE_DOWN,		/* -ENETDOWN */
	IB_AT_SOURCE_NOT_LOCAL,		/* -EADDRNOTAVAIL */
	IB_AT_NO_ROUTE,			/* -ENETUNREACH */
	IB_AT_NOT_INFINIBAND,		/* -EMEDIUMTYPE, which nothing else gives */
	IB_AT_NO_PORT,			/* -ENODEV */
	IB_AT_PORT_HIDDEN,		/* -ENODEV */
	IB_AT_PORT_DOWN,		/* -ENETDOWN */
	IB_AT_NO_PKEY,			/* -ENOKEY */
	IB_AT_GATEWAY,			/* -EHOSTUNREACH */
	IB_AT_NO_ARP_REPLY,		/* -ETIMEDOUT */
	IB_AT_NO_CARRIER,		/* -ETIMEDOUT */
	IB_AT_NEIGHBOURS_FULL,		/* -ENOBUFS */
	IB_AT_BAD_NEIGHBOUR,		/* -EHOSTUNREACH */
	IB_AT_LIMITED_MEMBER,		/* -EHOSTUNREACH */
	IB_AT_UNKNOWN_MAC,		/* -ENOENT */
	IB_AT_MAC_COLLISION,		/* -ENOTUNIQ */
	IB_AT_NO_RECORD,		/* -ENXIO */
	IB_AT_AMBIGUOUS,		/* -ENOTUNIQ */
	IB_AT_NO_PATH,			/* -EHOSTUNREACH */
	IB_AT_SA_SILENT,		/* -ETIMEDOUT */
	IB_AT_SA_BUSY,			/* -ETIMEDOUT */
	IB_AT_SA_REFUSED,		/* -EREMOTEIO */
	IB_AT_BAD_REPLY,		/* -EPROTO */
	IB_AT_REPLY_TOO_LARGE,		/* -EMSGSIZE */
	IB_AT_PEER_MISMATCH,		/* -EACCES */
	IB_AT_WRONG_PORT,		/* -EACCES */
	IB_AT_PATH_DIFFERS,		/* -ESTALE */
	IB_AT_SA_RESTRICTED,		/* -EPERM */
	IB_AT_NO_GUID,			/* -ENODEV */
	IB_AT_REASON_COUNT
};

/**
 * struct ib_at_error - why a request failed
 * @stage: an &enum ib_at_stage
 * @reason: an &enum ib_at_reason; %IB_AT_OK after success
 * @sa_status: the SA's MAD status, with %IB_AT_SA_REFUSED
 * @ifname: the interface concerned, or an empty string
 */
struct ib_at_error {
	u8 stage;
	u8 reason;
	u16 sa_status;
	char ifname[IFNAMSIZ];
};

/**
 * ib_at_format_error() - word a failure, such as "no ARP reply on ib0"
 * @error: from a request that failed
 * @buf: where to write
 * @size: room in @buf; %IB_AT_ERROR_TEXT_SIZE is enough
 *
 * Return: @buf.
 */
const char *ib_at_format_error(const struct ib_at_error *error, char *buf, size_t size);

/**
 * struct ib_at_client - a user of the API; its fields are private
 */
struct ib_at_client {
	/* private: */
	spinlock_t lock;	/* guards requests and dead */
	struct list_head requests;
	bool dead;
	refcount_t users;
	struct completion unused;
	const char *name;
};

void __ib_at_register_client(struct ib_at_client *client, const char *name);

/**
 * ib_at_register_client() - make a client ready for requests
 * @client: the caller's memory, to be kept until it is unregistered
 *
 * The operator sees its failures under the name of the calling module.
 */
static inline void ib_at_register_client(struct ib_at_client *client)
{
	__ib_at_register_client(client, KBUILD_MODNAME);
}

/**
 * ib_at_unregister_client() - cancel a client's requests and watches
 * @client: a registered client
 *
 * On return none of its callbacks runs, or will, so its module may unload.
 * Further submissions fail with -ECANCELED.
 *
 * Context: Sleeps. Not from one of the client's callbacks.
 */
void ib_at_unregister_client(struct ib_at_client *client);

struct ib_at_req;

/**
 * typedef ib_at_done_fn - a request's callback
 * @req: the request, idle again: it may be freed or submitted anew
 * @status: 0, or a negative errno that &ib_at_req.error explains
 *
 * Context: Process context, with no lock of ib_at held. It may run before the
 * submitting call returns, and beside the callbacks of other requests.
 */
typedef void (*ib_at_done_fn)(struct ib_at_req *req, int status);

/* Report success through the callback even when the answer is at hand. */
#define IB_AT_REQ_ALWAYS_CALLBACK	BIT(0)
/*
 * Never get in the way of other requests: go to the SA after them, start no
 * refresh, invalidate no neighbour, and push nothing out of a cache or the list
 * of failures. For prefetching, and for work that an unprivileged user asks for.
 */
#define IB_AT_REQ_BACKGROUND		BIT(1)

/**
 * struct ib_at_req - one request at a time, embedded in the caller's object
 * @error: why the last submission failed
 *
 * Every call that takes a request returns 0 if it has the answer now,
 * -EINPROGRESS if one callback will follow unless it is cancelled, and another
 * negative errno if it failed. Only -EINPROGRESS leads to a callback. -EBUSY
 * means that the request is in use, and leaves it unchanged.
 *
 * These calls never sleep and work in softirq context, but not with interrupts
 * off. They copy their arguments. The result belongs to ib_at until the
 * request ends, and is valid after success.
 */
struct ib_at_req {
	struct ib_at_error error;
	/* private: */
	atomic_t state;
	unsigned int flags;
	int status;
	struct ib_at_client *client;
	ib_at_done_fn done;
	struct ib_at_pending *pending;
	struct ib_at_standing *standing;
	struct list_head node;
	union {
		struct work_struct work;
		struct completion completion;
	};
};

void __ib_at_req_init(struct ib_at_req *req, struct ib_at_client *client,
		      ib_at_done_fn done, unsigned int flags);

/**
 * ib_at_req_init() - prepare a request with a callback, once
 * @req: the request
 * @client: a registered client
 * @done: the callback
 * @flags: %IB_AT_REQ_ALWAYS_CALLBACK, %IB_AT_REQ_BACKGROUND, or 0
 *
 * A macro, so that lockdep tells one user's callbacks from another's.
 */
#define ib_at_req_init(req, client, done, flags)		\
	do {							\
		struct ib_at_req *__req = (req);		\
								\
		INIT_WORK(&__req->work, NULL);			\
		__ib_at_req_init(__req, client, done, flags);	\
	} while (0)

/**
 * ib_at_req_init_wait() - prepare a request for ib_at_wait()
 * @req: the request, which may be on the stack
 * @client: a registered client
 * @flags: %IB_AT_REQ_BACKGROUND, or 0
 */
static inline void ib_at_req_init_wait(struct ib_at_req *req, struct ib_at_client *client,
				       unsigned int flags)
{
	init_completion(&req->completion);
	__ib_at_req_init(req, client, NULL, flags);
}

/**
 * ib_at_wait() - make any call a blocking one
 * @ret: what the call returned
 * @req: its request, from ib_at_req_init_wait()
 *
 * Context: Sleeps. A fatal signal cancels the request.
 * Return: 0 or a negative errno, never -EINPROGRESS.
 */
int ib_at_wait(int ret, struct ib_at_req *req);

/**
 * ib_at_cancel() - end a request and wait until its callback cannot run
 * @req: the request, whose memory the caller keeps alive meanwhile
 *
 * A callback that resubmits meanwhile gets -ECANCELED. From the request's own
 * callback this does not wait.
 *
 * Context: Sleeps. Hold no lock that the callback takes.
 * Return: true if a callback was due and will not run.
 */
bool ib_at_cancel(struct ib_at_req *req);

/**
 * ib_at_try_cancel() - end a request unless its callback has started
 * @req: the request
 *
 * Context: As for submitting. The caller may hold a lock that the callback takes.
 * Return: true if a callback was due and will not run; false if the request
 * was idle or its callback is on its way.
 */
bool ib_at_try_cancel(struct ib_at_req *req);

/**
 * union ib_at_sockaddr - an IPv4 or IPv6 address
 * @sa: its family; %AF_UNSPEC for none
 * @sin: with %AF_INET
 * @sin6: with %AF_INET6. An IPv4-mapped address counts as IPv4, and results
 *	give it as %AF_INET.
 *
 * Look-ups ignore the port number, and leave it zero in results.
 */
union ib_at_sockaddr {
	struct sockaddr sa;
	struct sockaddr_in sin;
	struct sockaddr_in6 sin6;
};

/**
 * struct ib_at_endpoint - this host's end of a conversation
 * @gid: the SGID
 * @ibdev_index: the device's &ib_device.index; see ib_at_get_device()
 * @port: its port number
 * @pkey: the P_Key as the port's table has it, with this port's membership bit
 * @pkey_index: its place in that table
 * @gid_index: the place of @gid in the GID table
 */
struct ib_at_endpoint {
	union ib_gid gid;
	u32 ibdev_index;
	u32 port;
	u16 pkey;
	u16 pkey_index;
	u16 gid_index;
};

/**
 * ib_at_get_device() - borrow the device that a result names
 * @net: the caller's namespace
 * @ibdev_index: from a &struct ib_at_endpoint
 *
 * The device cannot be removed until ib_device_put(), so give it back soon. A
 * ULP that keeps a device must be an &struct ib_client.
 *
 * Return: the device, or NULL if it is gone or hidden from @net.
 */
struct ib_device *ib_at_get_device(const struct net *net, u32 ibdev_index);

/**
 * enum ib_at_method - how an IP address becomes a GID
 * @IB_AT_METHOD_AUTO: ARP on the link, and ATS behind an IP gateway
 * @IB_AT_METHOD_ARP: IPoIB's neighbour table, for IPv6 too
 * @IB_AT_METHOD_ATS: ServiceRecords in the SA
 * @IB_AT_METHOD_LOCAL: in results only: the address is this host's
 */
enum ib_at_method {
	IB_AT_METHOD_AUTO,
	IB_AT_METHOD_ARP,
	IB_AT_METHOD_ATS,
	IB_AT_METHOD_LOCAL,
};

/**
 * struct ib_at_addr_args - a peer, named by IP address
 * @net: the namespace, alive during the call; the request does not pin it
 * @dst: the peer
 * @src: optional source address
 * @ifindex: optional interface or VRF, as with %SO_BINDTOIFINDEX
 * @timeout_ms: optional deadline for all stages together
 * @tos: ToS or traffic class, for routing only
 * @method: an &enum ib_at_method
 */
struct ib_at_addr_args {
	struct net *net;
	union ib_at_sockaddr dst;
	union ib_at_sockaddr src;
	int ifindex;
	u32 timeout_ms;
	u8 tos;
	u8 method;
};

/**
 * struct ib_at_addr - where an IP address is on the fabric
 * @local: the port that reaches it
 * @dgid: the peer's GID
 * @src: the source address, given or chosen
 * @dst: the peer's address
 * @ifindex: the IPoIB interface or bond
 * @qpn: the peer's IPoIB queue pair; 0 by ATS, which does not know it
 * @connected_mode: the peer's IPoIB offers connected mode
 * @method: the &enum ib_at_method that gave the answer
 */
struct ib_at_addr {
	struct ib_at_endpoint local;
	union ib_gid dgid;
	union ib_at_sockaddr src;
	union ib_at_sockaddr dst;
	int ifindex;
	u32 qpn;
	bool connected_mode;
	u8 method;
};

/**
 * ib_at_resolve_addr() - IP address to GID
 * @req: an idle request
 * @args: the peer
 * @result: the answer
 *
 * Return: see &struct ib_at_req. -EMEDIUMTYPE means that the route is not
 * InfiniBand, and that rdma_cm may still serve.
 */
int ib_at_resolve_addr(struct ib_at_req *req, const struct ib_at_addr_args *args,
		       struct ib_at_addr *result);

/* These three say which fields of struct ib_at_path_opts are set. */
#define IB_AT_HAS_SERVICE_ID	BIT(0)
#define IB_AT_HAS_QOS_CLASS	BIT(1)
#define IB_AT_HAS_TRAFFIC_CLASS	BIT(2)
/* Ask the SA this very question, whatever the cache holds. */
#define IB_AT_FRESH		BIT(3)
/* Fail rather than take an expired path while the SA is silent. */
#define IB_AT_NO_STALE		BIT(4)
/*
 * The default, so it changes nothing: wait until the peer or the SA has confirmed a
 * cached path, unless one did within path_confirm_ms.
 */
#define IB_AT_CONFIRM		BIT(5)
/*
 * Take a cached path at once, even though its peer may have died or changed its LID.
 * The peer is probed afterwards, and the result says whether it was confirmed.
 */
#define IB_AT_NO_CONFIRM	BIT(6)

/**
 * struct ib_at_path_opts - what is asked of a path; NULL asks nothing special
 * @service_id: with %IB_AT_HAS_SERVICE_ID
 * @flags: which fields are set, and %IB_AT_FRESH, %IB_AT_NO_STALE or %IB_AT_NO_CONFIRM
 * @qos_class: 12 bits, with %IB_AT_HAS_QOS_CLASS
 * @traffic_class: with %IB_AT_HAS_TRAFFIC_CLASS
 * @min_mtu: optional &enum ib_mtu that the path must carry
 * @num_paths: optional number of paths, up to %IB_AT_MAX_PATHS; else one
 */
struct ib_at_path_opts {
	__be64 service_id;
	u32 flags;
	u16 qos_class;
	u8 traffic_class;
	u8 min_mtu;
	u8 num_paths;
};

/**
 * enum ib_at_origin - where an answer of the SA came from
 * @IB_AT_FROM_SA: the SA gave it during this request
 * @IB_AT_FROM_CACHE: the cache had it, within its lifetime
 * @IB_AT_FROM_STALE: the cache had it, expired, and the SA is silent
 */
enum ib_at_origin {
	IB_AT_FROM_SA,
	IB_AT_FROM_CACHE,
	IB_AT_FROM_STALE,
};

/**
 * struct ib_at_route - an address with its path
 * @addr: as from ib_at_resolve_addr()
 * @path: reversible, ready for ib_send_cm_req() and ib_init_ah_attr_from_path()
 * @origin: the path's &enum ib_at_origin
 * @confirmed: the peer or the SA has just vouched for the path
 */
struct ib_at_route {
	struct ib_at_addr addr;
	struct sa_path_rec path;
	u8 origin;
	bool confirmed;
};

/**
 * ib_at_resolve_path() - IP address to path
 * @req: an idle request
 * @args: the peer
 * @opts: path options, or NULL
 * @result: the answer, with the first path
 *
 * Return: as ib_at_resolve_addr().
 */
int ib_at_resolve_path(struct ib_at_req *req, const struct ib_at_addr_args *args,
		       const struct ib_at_path_opts *opts, struct ib_at_route *result);

/**
 * struct ib_at_gid_args - a peer, named by GID
 * @net: the namespace, alive during the call; the request does not pin it
 * @dgid: the peer
 * @sgid: the local port, by one of its GIDs
 * @ifindex: without @sgid, the local port by an IPoIB interface. With neither,
 *	the first such interface that is up on an active port.
 * @timeout_ms: optional deadline
 * @pkey: optional partition; else the interface's, or the default one
 */
struct ib_at_gid_args {
	struct net *net;
	union ib_gid dgid;
	union ib_gid sgid;
	int ifindex;
	u32 timeout_ms;
	u16 pkey;
};

/**
 * struct ib_at_paths - a list of paths
 * @paths: the caller's array
 * @max: the caller's room in @paths
 * @count: how many were written
 * @total: how many the SA gave
 * @local: the port that asked
 * @ifindex: the interface that named the port, or 0
 * @origin: an &enum ib_at_origin
 * @confirmed: the peer or the SA has just vouched for the first path
 */
struct ib_at_paths {
	struct sa_path_rec *paths;
	unsigned int max;
	unsigned int count;
	unsigned int total;
	struct ib_at_endpoint local;
	int ifindex;
	u8 origin;
	bool confirmed;
};

/**
 * ib_at_query_path() - GID pair to reversible paths
 * @req: an idle request
 * @args: the two ends
 * @opts: path options, or NULL
 * @result: with its array set
 *
 * Return: see &struct ib_at_req.
 */
int ib_at_query_path(struct ib_at_req *req, const struct ib_at_gid_args *args,
		     const struct ib_at_path_opts *opts, struct ib_at_paths *result);

/**
 * struct ib_at_addrs - a list of IP addresses
 * @addrs: the caller's array
 * @max: the caller's room in @addrs
 * @count: how many were written
 * @total: how many there are, up to %IB_AT_MAX_ADDRS
 * @origin: an &enum ib_at_origin
 */
struct ib_at_addrs {
	union ib_at_sockaddr *addrs;
	unsigned int max;
	unsigned int count;
	unsigned int total;
	u8 origin;
};

/**
 * ib_at_reverse() - GID to the IP addresses that it publishes, primary first
 * @req: an idle request
 * @args: the peer, and the port and partition where it was met
 * @result: with its array set
 *
 * Any port can write any record, so the answer is a claim and no proof.
 *
 * Return: see &struct ib_at_req. -ENXIO if the GID publishes nothing.
 */
int ib_at_reverse(struct ib_at_req *req, const struct ib_at_gid_args *args,
		  struct ib_at_addrs *result);

/**
 * struct ib_at_peer_args - a connection request and what it claims
 * @conn: where it arrived, and the GID that it came from
 * @alt_dgid: the GID that the peer names for its alternate path. It can name any,
 *	so ib_at_verify_peer() ignores this.
 * @src: the address that the peer claims
 * @dst: optional address that it asks for, which must be on the port of @conn
 * @method: an &enum ib_at_method
 */
struct ib_at_peer_args {
	struct ib_at_gid_args conn;
	union ib_gid alt_dgid;
	union ib_at_sockaddr src;
	union ib_at_sockaddr dst;
	u8 method;
};

/**
 * ib_at_peer_from_cm() - start the arguments from a connection request
 * @args: zeroed, then given the port, P_Key and GIDs
 * @net: the listener's namespace
 * @event: from the listener's ib_cm handler
 *
 * &ib_at_peer_args.conn then also suits ib_at_reverse().
 *
 * Return: 0, or -EINVAL unless @event is %IB_CM_REQ_RECEIVED.
 */
int ib_at_peer_from_cm(struct ib_at_peer_args *args, struct net *net,
		       const struct ib_cm_event *event);

/**
 * ib_at_parse_sdp_hello() - read the addresses in an SDP Hello
 * @data: private data of a connection request
 * @len: its length
 * @src: the sender's claimed address and port number
 * @dst: the address that it asks for
 *
 * Return: 0, -EMSGSIZE if @data is short, -EPROTONOSUPPORT for another
 * version, or -EAFNOSUPPORT for another IP version.
 */
int ib_at_parse_sdp_hello(const void *data, size_t len, union ib_at_sockaddr *src,
			  union ib_at_sockaddr *dst);

/**
 * ib_at_parse_ip_cm() - read the addresses in an RDMA IP CM header
 * @data: private data of a connection request
 * @len: its length
 * @src: the sender's claimed address and port number
 * @dst: the address that it asks for
 *
 * Return: as ib_at_parse_sdp_hello().
 */
int ib_at_parse_ip_cm(const void *data, size_t len, union ib_at_sockaddr *src,
		      union ib_at_sockaddr *dst);

/**
 * ib_at_verify_peer() - does the claimed address belong to the connecting GID?
 * @req: an idle request
 * @args: the claim
 * @result: where the claimed address is, and the interface; also valid with
 *	%IB_AT_PEER_MISMATCH
 *
 * Only the GID of the primary path counts. ARP and ATS are claims too, so this
 * catches mistakes and casual lies, and is not authentication.
 *
 * Return: see &struct ib_at_req. 0 only for a match, and -EACCES only for a
 * mismatch. After any other error the truth is unknown.
 */
int ib_at_verify_peer(struct ib_at_req *req, const struct ib_at_peer_args *args,
		      struct ib_at_addr *result);

/**
 * struct ib_at_validate_args - a path to check
 * @addr: the IP pair that it should join
 * @path: the path
 */
struct ib_at_validate_args {
	struct ib_at_addr_args addr;
	struct sa_path_rec path;
};

/**
 * struct ib_at_validation - how a path compares with the SA's
 * @route: a fresh answer, with the path that is nearest to the one given
 * @differs: the fields that differ, as IB_SA_PATH_REC_* mask bits
 */
struct ib_at_validation {
	struct ib_at_route route;
	ib_sa_comp_mask differs;
};

/**
 * ib_at_validate_path() - would the SA still give this path?
 * @req: an idle request
 * @args: the IP pair and the path
 * @opts: the options that the path was asked with, or NULL
 * @result: the comparison; also valid with -ESTALE
 *
 * Return: see &struct ib_at_req. 0 only if it would, and -ESTALE if it gives
 * other paths.
 */
int ib_at_validate_path(struct ib_at_req *req, const struct ib_at_validate_args *args,
			const struct ib_at_path_opts *opts, struct ib_at_validation *result);

/**
 * struct ib_at_route_pair - a path, and another to migrate to
 * @primary: as from ib_at_resolve_path()
 * @alt_local: the port that @alternate leaves by, on the device of @primary
 * @alternate: a path to the peer's same HCA, in the same partition
 * @differs: the fields in which the paths differ, as IB_SA_PATH_REC_* mask bits:
 *	SGID for the local port, DGID for the peer's, SLID and DLID for LIDs. Zero
 *	if there is no alternate; @alternate then repeats the primary.
 */
struct ib_at_route_pair {
	struct ib_at_route primary;
	struct ib_at_endpoint alt_local;
	struct sa_path_rec alternate;
	ib_sa_comp_mask differs;
};

/**
 * ib_at_resolve_pair() - IP address to a primary and an alternate path
 * @req: an idle request
 * @args: the peer
 * @opts: path options for both, or NULL; the number of paths is ignored
 * @result: the answer
 *
 * The alternate has another port at each end whose HCA has one that works, and
 * another LID at each end where the LMC allows. Only the primary can fail the
 * request: at the deadline, the best alternate that is known by then is given.
 *
 * Return: as ib_at_resolve_addr().
 */
int ib_at_resolve_pair(struct ib_at_req *req, const struct ib_at_addr_args *args,
		       const struct ib_at_path_opts *opts, struct ib_at_route_pair *result);

/**
 * enum ib_at_cause - why a watched path is no longer right
 * @IB_AT_CAUSE_NONE: never given to a callback
 * @IB_AT_CAUSE_LOCAL_PORT: the local port is down or gone, has another LID, has left
 *	the partition, or no longer carries the route to the peer's address
 * @IB_AT_CAUSE_PEER_LID: the peer has another LID
 * @IB_AT_CAUSE_PEER_DEAD: the peer has not answered, or the SA has had no path to it, for
 *	the grace
 * @IB_AT_CAUSE_ADDR_MOVED: the peer's address belongs to another GID
 * @IB_AT_CAUSE_PATH_CHANGED: the SA gives the path another MTU, or another SL unless it draws
 *	one for each query
 */
enum ib_at_cause {
	IB_AT_CAUSE_NONE,
	IB_AT_CAUSE_LOCAL_PORT,
	IB_AT_CAUSE_PEER_LID,
	IB_AT_CAUSE_PEER_DEAD,
	IB_AT_CAUSE_ADDR_MOVED,
	IB_AT_CAUSE_PATH_CHANGED,
};

struct ib_at_watch;

/**
 * typedef ib_at_watch_fn - a watch's callback
 * @watch: the watch, idle again: it may be freed or started anew
 * @cause: what has happened
 * @route: the path to use instead, valid during the call; NULL if none is known.
 *	For a watch with no address, only the GIDs and the local port are set beside it.
 *
 * Context: As for a request's callback.
 */
typedef void (*ib_at_watch_fn)(struct ib_at_watch *watch, enum ib_at_cause cause,
			       const struct ib_at_route *route);

/*
 * Ask the SA again whenever the path's cache entry expires, even though the peer
 * answers. That notices a new SL or MTU of which the SM tells nobody.
 */
#define IB_AT_WATCH_SA	BIT(0)

/**
 * struct ib_at_watch_args - a path in use
 * @addr: the namespace, and the peer as its path was asked for. With no destination
 *	only the path is watched, as suits an alternate. The deadline is ignored.
 * @path: the path. Its SL and MTU may be the ULP's own: those to compare with come from the SA.
 * @interval_ms: optional time between checks, from %IB_AT_MIN_INTERVAL_MS to
 *	%IB_AT_MAX_INTERVAL_MS; else %IB_AT_DEFAULT_INTERVAL_MS
 * @flags: %IB_AT_WATCH_SA, or 0
 * @grace_ms: optional time for which silence, "no path" or a link that is down must last to be
 *	reported, up to %IB_AT_MAX_INTERVAL_MS; else %IB_AT_DEFAULT_GRACE_MS
 */
struct ib_at_watch_args {
	struct ib_at_addr_args addr;
	struct sa_path_rec path;
	u32 interval_ms;
	u32 flags;
	u32 grace_ms;
};

/**
 * struct ib_at_watch - one watched path at a time, embedded in the caller's object
 *
 * It takes at most 256 bytes, and its fields are private.
 */
struct ib_at_watch {
	/* private: */
	struct ib_at_req req;
	ib_at_watch_fn changed;
};

void __ib_at_watch_init(struct ib_at_watch *watch, struct ib_at_client *client,
			ib_at_watch_fn changed);

/**
 * ib_at_watch_init() - prepare a watch, once
 * @watch: the watch
 * @client: a registered client
 * @changed: the callback
 *
 * A macro, so that lockdep tells one user's callbacks from another's.
 */
#define ib_at_watch_init(watch, client, changed)					\
	do {										\
		struct ib_at_watch *__watch = (watch);					\
											\
		__INIT_WORK(&__watch->req.work, NULL, object_is_on_stack(__watch));	\
		__ib_at_watch_init(__watch, client, changed);				\
	} while (0)

/**
 * ib_at_watch_start() - be called once when a path is no longer right
 * @watch: an idle watch
 * @args: the path, which is copied. The namespace is not pinned, and its end is
 *	reported as %IB_AT_CAUSE_LOCAL_PORT.
 * @opts: the options that the path was asked with, or NULL
 *
 * Context: As for submitting a request.
 * Return: 0 if the watch has started. Otherwise no callback follows: -EBUSY if
 * it is in use, -ECANCELED during a cancel, -EINVAL for a bad argument, -ENOMEM,
 * -EAGAIN past %IB_AT_MAX_PENDING, or the errno of what is wrong with the local
 * port or the namespace already.
 */
int ib_at_watch_start(struct ib_at_watch *watch, const struct ib_at_watch_args *args,
		      const struct ib_at_path_opts *opts);

/**
 * ib_at_watch_cancel() - end a watch and wait until its callback cannot run
 * @watch: the watch, whose memory the caller keeps alive meanwhile
 *
 * A callback that starts it again meanwhile gets -ECANCELED. From the watch's own
 * callback this does not wait.
 *
 * Context: Sleeps. Hold no lock that the callback takes.
 * Return: true if it had been started, and its callback will not run.
 */
bool ib_at_watch_cancel(struct ib_at_watch *watch);

/**
 * ib_at_watch_try_cancel() - end a watch unless its callback has started
 * @watch: the watch
 *
 * Context: As for submitting. The caller may hold a lock that the callback takes.
 * Return: as ib_at_watch_cancel(); after false the callback may be running.
 */
bool ib_at_watch_try_cancel(struct ib_at_watch *watch);

/**
 * ib_at_report_failure() - say that an answer did not work
 * @net: the namespace that it was asked in
 * @addr: the answer. After ib_at_query_path(), set only its local and dgid.
 *
 * Drops the peer's cached paths and ATS answers, and resolves its neighbour
 * entries again unless they are static or have changed already.
 *
 * Context: As for submitting.
 * Return: false if this peer was reported less than a second ago.
 */
bool ib_at_report_failure(struct net *net, const struct ib_at_addr *addr);

/**
 * struct ib_at_local_addr - one of this host's addresses on InfiniBand
 * @net: its namespace, not pinned
 * @local: its port
 * @addr: the address
 * @ifindex: its interface, which is up
 */
struct ib_at_local_addr {
	struct net *net;
	struct ib_at_endpoint local;
	union ib_at_sockaddr addr;
	int ifindex;
};

/**
 * struct ib_at_local_list - a list of local addresses
 * @addrs: the caller's array
 * @max: the caller's room in @addrs
 * @count: how many were written
 * @total: how many there are
 */
struct ib_at_local_list {
	struct ib_at_local_addr *addrs;
	unsigned int max;
	unsigned int count;
	unsigned int total;
};

/**
 * ib_at_local_addrs() - list a namespace's usable addresses on InfiniBand
 * @net: the namespace
 * @device: only those on this device, or NULL
 * @port: only those on this port of @device, or 0
 * @list: with its array set
 *
 * The list follows the IP stack within moments. IPv4 comes first.
 *
 * Context: Any.
 */
void ib_at_local_addrs(const struct net *net, const struct ib_device *device, u32 port,
		       struct ib_at_local_list *list);

/**
 * enum ib_at_addr_event - what happened to a local address
 * @IB_AT_ADDR_ADDED: it became usable
 * @IB_AT_ADDR_REMOVED: it, its interface, port or namespace is gone
 * @IB_AT_ADDR_MOVED: its &struct ib_at_endpoint changed, as in a bond failover
 */
enum ib_at_addr_event {
	IB_AT_ADDR_ADDED,
	IB_AT_ADDR_REMOVED,
	IB_AT_ADDR_MOVED,
};

/**
 * struct ib_at_addr_notifier - hears of local addresses, in all namespaces
 * @notify: called in process context, for one event at a time. It must not
 *	register or unregister a notifier.
 */
struct ib_at_addr_notifier {
	void (*notify)(struct ib_at_addr_notifier *notifier, enum ib_at_addr_event event,
		       const struct ib_at_local_addr *addr);
	/* private: */
	struct list_head node;
};

/**
 * ib_at_register_addr_notifier() - hear of every local address, then of changes
 * @notifier: with its function set
 *
 * Context: Sleeps. What exists is replayed as %IB_AT_ADDR_ADDED before return.
 */
void ib_at_register_addr_notifier(struct ib_at_addr_notifier *notifier);

/**
 * ib_at_unregister_addr_notifier() - stop hearing of local addresses
 * @notifier: a registered notifier, which is not running on return
 *
 * Context: Sleeps.
 */
void ib_at_unregister_addr_notifier(struct ib_at_addr_notifier *notifier);

/**
 * enum ib_at_mac_rule - how a MAC was made
 * @IB_AT_MAC_VENDOR: by the rule for the GUID's vendor
 * @IB_AT_MAC_HASH: by a 46-bit hash of the GID
 */
enum ib_at_mac_rule {
	IB_AT_MAC_VENDOR,
	IB_AT_MAC_HASH,
};

/**
 * ib_at_gid_to_mac() - a GID's 48-bit MAC, the same on every host
 * @gid: the GID
 * @mac: the MAC
 *
 * Return: the rule used.
 */
enum ib_at_mac_rule ib_at_gid_to_mac(const union ib_gid *gid, u8 mac[ETH_ALEN]);

/**
 * ib_at_mac_to_gid() - find the known neighbour that has a MAC
 * @mac: the MAC
 * @args: names the namespace, and perhaps an interface. Gets the neighbour's
 *	GID and interface, and then suits ib_at_query_path().
 * @error: why it failed, or NULL
 *
 * Context: As for submitting.
 * Return: 0, -ENOENT, or -ENOTUNIQ if two GIDs have this MAC.
 */
int ib_at_mac_to_gid(const u8 mac[ETH_ALEN], struct ib_at_gid_args *args,
		     struct ib_at_error *error);

/**
 * ib_at_path_from_rdma_id() - ask what rdma_resolve_route() would ask
 * @args: for ib_at_query_path()
 * @opts: for ib_at_query_path()
 * @id: an rdma_cm ID whose IP address is resolved
 * @tos: as given to rdma_set_service_type(); negative if that was not called
 *
 * Give the path to rdma_set_ib_path(), which raises no event. Most ULPs need
 * neither call: with the local service, rdma_resolve_route() uses the same cache.
 * This is inline so that only its callers depend on rdma_cm.
 *
 * Return: 0, -EMEDIUMTYPE if @id is not on InfiniBand, or -EAFNOSUPPORT.
 */
static inline int ib_at_path_from_rdma_id(struct ib_at_gid_args *args,
					  struct ib_at_path_opts *opts,
					  struct rdma_cm_id *id, int tos)
{
	struct rdma_addr *addr = &id->route.addr;
	const struct sockaddr_in6 *src6 = (const struct sockaddr_in6 *)&addr->src_addr;

	if (!id->device || !rdma_protocol_ib(id->device, id->port_num) ||
	    rdma_cap_opa_mad(id->device, id->port_num))
		return -EMEDIUMTYPE;

	*args = (struct ib_at_gid_args){
		.net = addr->dev_addr.net,
		.pkey = ib_addr_get_pkey(&addr->dev_addr),
	};
	rdma_addr_get_sgid(&addr->dev_addr, &args->sgid);
	rdma_addr_get_dgid(&addr->dev_addr, &args->dgid);
	*opts = (struct ib_at_path_opts){
		.flags = IB_AT_HAS_SERVICE_ID,
		.service_id = rdma_get_service_id(id, (struct sockaddr *)&addr->dst_addr),
	};

	switch (addr->src_addr.ss_family) {
	case AF_INET:
		opts->flags |= IB_AT_HAS_QOS_CLASS;
		/* rdma_cm keeps eight bits of a ToS, and asks for class 0 without one. */
		opts->qos_class = tos < 0 ? 0 : (u8)tos;
		return 0;
	case AF_INET6:
		opts->flags |= IB_AT_HAS_TRAFFIC_CLASS;
		opts->traffic_class = be32_to_cpu(src6->sin6_flowinfo) >> 20;
		return 0;
	default:
		return -EAFNOSUPPORT;
	}
}

/**
 * ib_at_rdma_verify_peer() - ib_at_verify_peer() for an rdma_cm connection request
 * @req: an idle request
 * @id: the new ID of an %RDMA_CM_EVENT_CONNECT_REQUEST; only read during the call
 * @timeout_ms: optional deadline; keep it below the peers' CM time-out
 * @result: as for ib_at_verify_peer()
 *
 * Return: as ib_at_verify_peer(). -EMEDIUMTYPE on RoCE and iWARP, and -EINVAL for a
 * datagram ID, whose request does not say which GID it came from.
 */
int ib_at_rdma_verify_peer(struct ib_at_req *req, const struct rdma_cm_id *id, u32 timeout_ms,
			   struct ib_at_addr *result);

/**
 * ib_at_watch_from_rdma_id() - describe an rdma_cm ID's path to a watch
 * @args: for ib_at_watch_start(), with the default interval and grace
 * @opts: for ib_at_watch_start()
 * @id: an ID whose route is resolved
 * @tos: as given to rdma_set_service_type(); negative if that was not called
 *
 * Return: as ib_at_path_from_rdma_id(), or -EINVAL if @id has no route.
 */
static inline int ib_at_watch_from_rdma_id(struct ib_at_watch_args *args,
					   struct ib_at_path_opts *opts,
					   struct rdma_cm_id *id, int tos)
{
	const struct rdma_addr *addr = &id->route.addr;
	struct ib_at_gid_args ends;
	int ret = ib_at_path_from_rdma_id(&ends, opts, id, tos);

	if (ret || !id->route.path_rec)
		return ret ?: -EINVAL;
	*args = (struct ib_at_watch_args){
		.addr = { .net = ends.net, .ifindex = addr->dev_addr.bound_dev_if },
		.path = *id->route.path_rec,
	};
	memcpy(&args->addr.src, &addr->src_addr, sizeof(args->addr.src));
	memcpy(&args->addr.dst, &addr->dst_addr, sizeof(args->addr.dst));
	return 0;
}

/**
 * ib_at_watch_rdma_id() - start a watch on an rdma_cm ID's path
 * @watch: an idle watch
 * @id: an ID whose route is resolved; only read during the call
 * @tos: as given to rdma_set_service_type(); negative if that was not called
 *
 * For another interval or grace, call ib_at_watch_from_rdma_id() and ib_at_watch_start().
 *
 * Return: as those two.
 */
static inline int ib_at_watch_rdma_id(struct ib_at_watch *watch, struct rdma_cm_id *id, int tos)
{
	struct ib_at_watch_args args;
	struct ib_at_path_opts opts;

	return ib_at_watch_from_rdma_id(&args, &opts, id, tos) ?:
	       ib_at_watch_start(watch, &args, &opts);
}

#endif
