# SPDX-License-Identifier: GPL-2.0
# Prometheus alert rules for what ibat-metrics.timer writes.

groups:
  - name: ib_at
    rules:
      - alert: IbAtSaSilent
        expr: >-
          ib_at_port_sa_silence_seconds > 10
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The SA does not answer {{ $labels.device }}/{{ $labels.port }}. Check sminfo."
      - alert: IbAtSaSlow
        expr: >-
          histogram_quantile(0.9, rate(ib_at_port_sa_round_trip_seconds_bucket[10m])) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The SA takes over a second for {{ $labels.device }}/{{ $labels.port }}. Check the SM's load."
      - alert: IbAtSaLossy
        expr: >-
          increase(ib_at_port_sa_resends_total[10m]) > 20 and
          rate(ib_at_port_sa_resends_total[10m]) > 0.2 * rate(ib_at_port_sa_sends_total[10m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A fifth of the queries of {{ $labels.device }}/{{ $labels.port }} are resends. Check the SM's load."
      - alert: IbAtPortDown
        expr: >-
          ib_at_port_active == 0 and max_over_time(ib_at_port_active[1d]) == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} has gone down. Run ibat doctor."
      - alert: IbAtStalePaths
        expr: >-
          increase(ib_at_path_stale_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Expired paths are being served. Check sminfo."
      - alert: IbAtLookupsFailing
        expr: >-
          increase(ib_at_failures_total{reason!~"cancelled|not-infiniband|user-limit"}[10m]) > 10
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Look-ups keep failing with {{ $labels.reason }}. Run ibat failures."
      - alert: IbAtServiceHandsBack
        expr: >-
          increase(ib_at_service_handbacks_total{reason=~"timeout|memory|unknown"}[10m]) > 10
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The local service hands queries back for {{ $labels.reason }}. Run ibat doctor."
      - alert: IbAtServiceNotRunning
        expr: >-
          ib_at_service_waiting > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "The local service was asked for, and has not started. Run ibat doctor."
      - alert: IbAtSecondListener
        expr: >-
          ib_at_service_other_listeners > 0 and
          ib_at_service_enabled + ib_at_service_observing > 0
        labels:
          severity: critical
        annotations:
          summary: "Another service, such as ibacm, races with ib_at. Paths may be wrong."
      - alert: IbAtAuditFinding
        expr: >-
          max_over_time(ib_at_port_audit_sharing[1h]) + max_over_time(ib_at_port_audit_tables[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The cache gave out a wrong path on {{ $labels.device }}/{{ $labels.port }}. Run ibat doctor."
      - alert: IbAtAddressUnpublished
        expr: >-
          ib_at_addresses{state=~"pending|refused|no-slot|sa-limit"} > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "An address is not in the SA: {{ $labels.state }}. Run ibat local."
      - alert: IbAtForeignReplies
        expr: >-
          increase(ib_at_sa_foreign_replies_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Replies come from a LID that is not the SM's. Look for a second SM."
      - alert: IbAtMetricsOld
        expr: >-
          time() - node_textfile_mtime_seconds{file=~"(.*/)?ib_at[.]prom"} > 300
        labels:
          severity: warning
        annotations:
          summary: "ib_at is unloaded, or ibat-metrics.service fails."
