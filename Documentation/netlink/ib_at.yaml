# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note

name: ib_at
protocol: genetlink-legacy
version: 2
uapi-header: ib_at_netlink.h

doc: |
  InfiniBand address translation. Every operation acts in the network
  namespace of its socket. Asking for the family does not load the module.
  The version rises with each release that adds to the family, and the messages
  of earlier versions keep working.

  A look-up is a dump. All of its targets are submitted at once, and each gets
  one reply, in order. A target that fails has errno, stage, reason and message
  in its reply; the dump itself fails only for a malformed or oversized
  request. While a reply is outstanding, a read waits up to 20 ms and gives an
  NLMSG_NOOP. Closing the socket cancels what is left.

  The other dumps are never interrupted. What exists throughout is listed once;
  what comes or goes meanwhile may be left out. A dump of local addresses first
  waits for the changes that came before it, and gives NLMSG_NOOP likewise.

  Outside the initial network namespace, a request with sgid or pkey needs
  CAP_NET_ADMIN in the initial user namespace, or it fails with no-interface.

definitions:
  - name: max-targets
    type: const
    value: 4096
    doc: Targets in one request, with CAP_NET_ADMIN in the initial user namespace.
  - name: max-user-targets
    type: const
    value: 256
    doc: Targets in one request otherwise.
  - name: via
    type: enum
    doc: How an IP address becomes a GID.
    entries:
      - name: auto
        doc: In requests only. ARP on the link, and ATS behind an IP gateway.
      - name: arp
        doc: IPoIB's neighbour table, for IPv6 too.
      - name: ats
        doc: ServiceRecords in the SA.
      - name: local
        doc: In replies only. The address is this host's.

attribute-sets:
  - name: ib_at
    attributes:
      - name: target
        type: nest
        doc: One peer to look up. Without dst, its ifindex, sgid and pkey replace the request's.
        nested-attributes: target
        multi-attr: true
      - name: index
        type: u32
        doc: The place of the reply's target in the request, from 0.
      - name: dst
        type: binary
        doc: The peer's IP address, 4 or 16 bytes. In a failure it may be a GID.
        checks: { min-len: 4, max-len: 16 }
      - name: scope
        type: u32
        doc: The interface index of a link-local dst.
      - name: src
        type: binary
        doc: The local IP address, 4 or 16 bytes.
        checks: { min-len: 4, max-len: 16 }
      - name: dgid
        type: binary
        doc: The peer's GID.
        checks: { exact-len: 16 }
      - name: sgid
        type: binary
        doc: The local port's GID. In a request by GID or LID, it chooses the port.
        checks: { exact-len: 16 }
      - name: mac
        type: binary
        doc: The 48-bit MAC made from a GID.
        display-hint: mac
        checks: { exact-len: 6 }
      - name: ifindex
        type: u32
        doc: The interface; in a request also a VRF.
      - name: ifname
        type: string
        doc: The interface's name, unless it has gone.
      - name: tos
        type: u8
        doc: ToS or traffic class, for routing only.
      - name: via
        type: u8
        doc: The method asked for, or used.
        enum: via
        checks: { max: 2 }
      - name: timeout-ms
        type: u32
        doc: The deadline for all stages; 10000 if absent, at most 600000.
      - name: service-id
        type: u64
        doc: The service ID that a path is asked for.
      - name: qos-class
        type: u16
        doc: The QoS class that a path is asked for; 12 bits.
      - name: traffic-class
        type: u8
        doc: The traffic class asked for, or a path's.
      - name: mtu
        type: u8
        doc: An MTU code, 1 (256 bytes) to 5 (4096). In a request, the least.
        checks: { min: 1, max: 5 }
      - name: num-paths
        type: u8
        doc: The most paths to give for a GID or a MAC; 1 if absent.
        checks: { min: 1, max: 127 }
      - name: fresh
        type: flag
        doc: Ask the SA whatever the caches hold, and with CAP_NET_ADMIN the neighbour too.
      - name: no-stale
        type: flag
        doc: Fail rather than take an expired path while the SA is silent.
      - name: ibdev
        type: string
        doc: The RDMA device's name, unless it has gone.
      - name: port
        type: u32
        doc: Its port number.
      - name: pkey
        type: u16
        doc: The P_Key, with the local port's membership bit. In a request by GID, the partition.
      - name: pkey-index
        type: u16
        doc: Its place in the port's table.
      - name: qpn
        type: u32
        doc: The peer's IPoIB queue pair, where known.
      - name: connected-mode
        type: flag
        doc: The peer's IPoIB offers connected mode.
      - name: path
        type: nest
        doc: One path.
        nested-attributes: path
        multi-attr: true
      - name: slid
        type: u16
        doc: The local LID.
      - name: dlid
        type: u16
        doc: The LID of the peer, or of the router to it.
      - name: sl
        type: u8
        doc: The service level.
      - name: rate
        type: u8
        doc: The PathRecord's rate code.
      - name: hop-limit
        type: u8
        doc: Above 1, packets need a GRH.
      - name: flow-label
        type: u32
        doc: The flow label.
      - name: packet-life
        type: u8
        doc: The packet lifetime, as the exponent n in 4.096 us * 2^n.
      - name: cached
        type: flag
        doc: The answer came from the cache.
      - name: stale
        type: flag
        doc: The answer has expired.
      - name: addr
        type: binary
        doc: An IP address, 4 or 16 bytes. A reverse look-up has one for each.
        multi-attr: true
      - name: unpublished
        type: string
        doc: Why ATS lacks this local address; absent if it is published.
      - name: event
        type: string
        doc: What happened, such as added or sa-silent.
      - name: rule
        type: string
        doc: How the MAC was made, vendor or hash.
      - name: age-ms
        type: u64
        doc: The age of a cache entry or a failure.
      - name: name
        type: string
        doc: A counter's name.
      - name: value
        type: u64
        doc: A counter's value, or the number of paths flushed.
      - name: sm-lid
        type: u16
        doc: The subnet manager's LID.
      - name: silence-ms
        type: u64
        doc: For how long the SA has left this port's queries unanswered.
      - name: errno
        type: u32
        doc: Why it failed, as a positive error number.
      - name: stage
        type: string
        doc: One of request, route, neighbour, ats and sa.
      - name: reason
        type: string
        doc: The failure's stable name, such as no-arp-reply.
      - name: message
        type: string
        doc: The failure in words, which may change.
      - name: pad
        type: pad
        doc: Aligns 64-bit values.
      - name: confirm
        type: flag
        doc: The default, which is to wait until the peer or the SA has confirmed a cached path.
      - name: confirmed
        type: flag
        doc: The peer or the SA has just vouched for the path.
      - name: sa-restricted
        type: flag
        doc: The SA drops this port's table queries for ServiceRecords.
      - name: owner
        type: binary
        doc: A GID that has the LID, or claims the address.
        multi-attr: true
      - name: asker
        type: string
        doc: The module or program that asked, or local_service. For a neighbour, ipoib.
      - name: time-ms
        type: u64
        doc: When it happened, since 1970.
      - name: first-time-ms
        type: u64
        doc: When it first happened.
      - name: count
        type: u64
        doc: How often it happened.
      - name: former-path
        type: nest
        doc: A path as it was cached.
        nested-attributes: path
      - name: limit-us
        type: u64
        doc: The longest round trip in a histogram's bucket; absent from the last.
      - name: no-confirm
        type: flag
        doc: Take a cached path at once, though its peer may have died or changed its LID.
      - name: ip
        type: binary
        doc: For a failure whose dst is a GID, that peer's IPv4 or IPv6 address.
      - name: tcp-port
        type: u16
        doc: The TCP port in the service ID of a request that failed.
      - name: finding
        type: string
        doc: What audits have found wrong, one of sharing, tables and sl-varies.
        multi-attr: true
      - name: asked
        type: string
        doc: The local service's mode by its parameter, one of "off", "on" and "observe".
      - name: running
        type: string
        doc: The mode that it is in.
      - name: span-ms
        type: u64
        doc: The time that a tally covers, up to now.
      - name: queries
        type: u64
        doc: Path queries that the kernel offered to the local service.
      - name: answered
        type: u64
        doc: Those that it answered.
      - name: would-answer
        type: u64
        doc: Those that it would have answered, had it not been observing.
      - name: sa-sends
        type: u64
        doc: MADs that it sent to the SA for either, audits and resends included.
      - name: tables
        type: u64
        doc: Tables of paths among those.
      - name: audits
        type: u64
        doc: Comparisons of a cached path with the SA's.
      - name: audits-differed
        type: u64
        doc: Those that found a difference.
      - name: testing
        type: flag
        doc: The look-ups are only a test, so their failures are neither counted nor listed.
      - name: joined
        type: flag
        doc: The SM counts the port among the members of IPoIB's broadcast group.
  - name: target
    subset-of: ib_at
    attributes:
      - name: dst
      - name: scope
      - name: dgid
      - name: sgid
      - name: mac
      - name: ifindex
      - name: pkey
      - name: dlid
  - name: path
    subset-of: ib_at
    attributes:
      - name: slid
      - name: dlid
      - name: sl
      - name: mtu
      - name: rate
      - name: hop-limit
      - name: traffic-class
      - name: flow-label
      - name: packet-life

operations:
  list:
    - name: resolve
      doc: IP address to GID. Each target has dst.
      attribute-set: ib_at
      dump:
        request:
          attributes: [target, src, ifindex, tos, via, timeout-ms, fresh, testing]
        reply:
          attributes: [index, dst, src, ifindex, ifname, ibdev, port, pkey,
                       pkey-index, sgid, dgid, via, qpn, connected-mode, errno,
                       stage, reason, message]
    - name: path
      doc: IP address, GID or MAC to path. Each target has one of dst, dgid and mac.
      attribute-set: ib_at
      dump:
        request:
          attributes: [target, src, ifindex, tos, via, timeout-ms, service-id,
                       qos-class, traffic-class, mtu, num-paths, fresh,
                       no-stale, confirm, no-confirm, sgid, pkey, testing]
        reply:
          attributes: [index, dst, src, ifindex, ifname, ibdev, port, pkey,
                       pkey-index, sgid, dgid, via, qpn, connected-mode, path,
                       cached, stale, confirmed, errno, stage, reason, message]
    - name: reverse
      doc: GID to the IP addresses that it publishes, primary first. Each target has dgid.
      attribute-set: ib_at
      dump:
        request:
          attributes: [target, ifindex, timeout-ms, fresh, sgid, pkey, testing]
        reply:
          attributes: [index, dgid, addr, cached, stale, ifname, errno, stage,
                       reason, message]
    - name: verify
      doc: Does dst belong to dgid? Each target has both. A mismatch is EACCES, with the owner's GID.
      attribute-set: ib_at
      dump:
        request:
          attributes: [target, src, ifindex, via, timeout-ms, fresh]
        reply:
          attributes: [index, dst, src, ifindex, ifname, ibdev, port, pkey,
                       pkey-index, sgid, dgid, via, qpn, connected-mode, errno,
                       stage, reason, message]
    - name: mac-get
      doc: GID to MAC.
      attribute-set: ib_at
      do:
        request:
          attributes: [dgid]
        reply:
          attributes: [dgid, mac, rule]
    - name: local-get
      doc: This host's addresses on InfiniBand.
      attribute-set: ib_at
      dump:
        reply:
          attributes: [addr, ifindex, ifname, ibdev, port, pkey, pkey-index,
                       sgid, unpublished]
    - name: local-ntf
      doc: A local address came, went, or moved to another port or P_Key index.
      attribute-set: ib_at
      mcgrp: monitor
      event:
        attributes: [event, addr, ifindex, ifname, ibdev, port, pkey,
                     pkey-index, sgid, time-ms]
    - name: interface-get
      doc: |
        IPoIB interfaces, their ports, and why one is unusable. With the finding
        sharing, service-id is the service that has a path of its own.
      attribute-set: ib_at
      dump:
        reply:
          attributes: [ifindex, ifname, ibdev, port, pkey, pkey-index, sgid,
                       slid, sm-lid, silence-ms, sa-restricted, finding,
                       service-id, errno, stage, reason, message]
    - name: cache-get
      doc: Cached paths.
      attribute-set: ib_at
      dump:
        reply:
          attributes: [ibdev, port, pkey, dgid, service-id, qos-class,
                       traffic-class, age-ms, stale, path]
    - name: cache-flush
      doc: Drop cached paths and ATS answers, of one peer or of all.
      attribute-set: ib_at
      flags: [admin-perm]
      do:
        request:
          attributes: [dgid]
        reply:
          attributes: [value]
    - name: stats-get
      doc: Counters, one to a reply. They cover all namespaces.
      attribute-set: ib_at
      dump:
        reply:
          attributes: [name, value]
    - name: failure-get
      doc: The latest failures, oldest first.
      attribute-set: ib_at
      dump:
        reply:
          attributes: [dst, ip, tcp-port, age-ms, time-ms, asker, errno, stage,
                       reason, message]
    - name: owner-get
      doc: The port that has a LID, or up to 8 that claim an address in ATS. Each target has dlid or dst.
      attribute-set: ib_at
      dump:
        request:
          attributes: [target, ifindex, timeout-ms, fresh, sgid, pkey, testing]
        reply:
          attributes: [index, owner, ifname, errno, stage, reason, message]
    - name: failure-group-get
      doc: For each asker, peer and reason, the latest failure and their count; in no order.
      attribute-set: ib_at
      dump:
        reply:
          attributes: [dst, ip, tcp-port, age-ms, time-ms, first-time-ms, count,
                       asker, errno, stage, reason, message]
    - name: port-stats-get
      doc: Each port's metrics, one value to a reply. A histogram's buckets rise, and are cumulative.
      attribute-set: ib_at
      dump:
        reply:
          attributes: [ibdev, port, name, value, limit-us]
    - name: event-ntf
      doc: Something happened to a port, its SM or SA, or a cached path; a request failed; or an audit found a fault.
      attribute-set: ib_at
      mcgrp: events
      event:
        attributes: [event, time-ms, ibdev, port, slid, sm-lid, silence-ms, pkey,
                     dgid, path, former-path, dst, ip, tcp-port, age-ms, asker,
                     finding, errno, stage, reason, message]
    - name: service-get
      doc: |
        The local service's mode and tally: one reply for the last ten minutes,
        and one since loading. errno says why it has not started.
      attribute-set: ib_at
      dump:
        reply:
          attributes: [asked, running, errno, span-ms, queries, answered,
                       would-answer, sa-sends, tables, audits, audits-differed]
    - name: membership-get
      doc: |
        Whether a port has joined IPoIB's broadcast group. Each target has dgid.
        If it has not, and the SM has the group, the reply has its mtu and rate.
      attribute-set: ib_at
      dump:
        request:
          attributes: [target, ifindex, timeout-ms, fresh, sgid, pkey, testing]
        reply:
          attributes: [index, dgid, joined, mtu, rate, ifname, errno, stage,
                       reason, message]

mcast-groups:
  list:
    - name: monitor
    - name: events
