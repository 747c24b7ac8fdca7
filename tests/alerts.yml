# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". Each rule fires for the host "bad", and not for "good".

rule_files:
  - ../packaging/alerts.yml

tests:
  - interval: 1m
    input_series:
      - series: 'ib_at_port_sa_silence_seconds{instance="bad",device="mlx5_0",port="1"}'
        values: 0+60x30
      - series: 'ib_at_port_sa_silence_seconds{instance="good",device="mlx5_0",port="1"}'
        values: 0+0x28 60 0
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtSaSilent",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_port_sa_round_trip_seconds_bucket{instance="bad",device="mlx5_0",port="1",le="0.524288"}'
        values: 0+1x30
      - series: 'ib_at_port_sa_round_trip_seconds_bucket{instance="good",device="mlx5_0",port="1",le="0.524288"}'
        values: 0+99x30
      - series: 'ib_at_port_sa_round_trip_seconds_bucket{instance="bad",device="mlx5_0",port="1",le="2.097152"}'
        values: 0+100x30
      - series: 'ib_at_port_sa_round_trip_seconds_bucket{instance="good",device="mlx5_0",port="1",le="2.097152"}'
        values: 0+100x30
      - series: 'ib_at_port_sa_round_trip_seconds_bucket{instance="bad",device="mlx5_0",port="1",le="+Inf"}'
        values: 0+100x30
      - series: 'ib_at_port_sa_round_trip_seconds_bucket{instance="good",device="mlx5_0",port="1",le="+Inf"}'
        values: 0+100x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtSaSlow",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_port_sa_resends_total{instance="bad",device="mlx5_0",port="1"}'
        values: 0+30x30
      - series: 'ib_at_port_sa_resends_total{instance="good",device="mlx5_0",port="1"}'
        values: 0+5x30
      - series: 'ib_at_port_sa_sends_total{instance="bad",device="mlx5_0",port="1"}'
        values: 0+100x30
      - series: 'ib_at_port_sa_sends_total{instance="good",device="mlx5_0",port="1"}'
        values: 0+100x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtSaLossy",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_port_active{instance="bad",device="mlx5_0",port="1"}'
        values: 1+0x10 0+0x20
      - series: 'ib_at_port_active{instance="good",device="mlx5_0",port="1"}'
        values: 0+0x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtPortDown",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_path_stale_total{instance="bad"}'
        values: 0+0x28 1 1
      - series: 'ib_at_path_stale_total{instance="good"}'
        values: 0 1+0x29
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtStalePaths",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_failures_total{instance="bad",reason="no-path"}'
        values: 0+2x30
      - series: 'ib_at_failures_total{instance="good",reason="no-path"}'
        values: 0+0x25 500+0x4
      - series: 'ib_at_failures_total{instance="bad",reason="cancelled"}'
        values: 0+9x30
      - series: 'ib_at_failures_total{instance="good",reason="cancelled"}'
        values: 0+9x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtLookupsFailing",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_service_handbacks_total{instance="bad",reason="timeout"}'
        values: 0+5x30
      - series: 'ib_at_service_handbacks_total{instance="good",reason="timeout"}'
        values: 7+0x30
      - series: 'ib_at_service_handbacks_total{instance="bad",reason="busy"}'
        values: 0+9x30
      - series: 'ib_at_service_handbacks_total{instance="good",reason="busy"}'
        values: 0+9x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtServiceHandsBack",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_addresses{instance="bad",device="mlx5_0",port="1",state="refused"}'
        values: 1+0x30
      - series: 'ib_at_addresses{instance="good",device="mlx5_0",port="1",state="refused"}'
        values: _x25 1+0x5
      - series: 'ib_at_addresses{instance="bad",device="mlx5_0",port="1",state="disabled"}'
        values: 1+0x30
      - series: 'ib_at_addresses{instance="good",device="mlx5_0",port="1",state="disabled"}'
        values: 1+0x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtAddressUnpublished",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_sa_foreign_replies_total{instance="bad"}'
        values: 0+1x30
      - series: 'ib_at_sa_foreign_replies_total{instance="good"}'
        values: 3+0x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtForeignReplies",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'node_textfile_mtime_seconds{instance="bad",file="/textfiles/ib_at.prom"}'
        values: 60+0x30
      - series: 'node_textfile_mtime_seconds{instance="good",file="/textfiles/ib_at.prom"}'
        values: 0+60x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtMetricsOld",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_service_waiting{instance="bad"}'
        values: 1+0x30
      - series: 'ib_at_service_waiting{instance="good"}'
        values: 0+0x29 1
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtServiceNotRunning",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_service_other_listeners{instance="bad"}'
        values: 1+0x30
      - series: 'ib_at_service_other_listeners{instance="good"}'
        values: 1+0x30
      - series: 'ib_at_service_enabled{instance="bad"}'
        values: 1+0x30
      - series: 'ib_at_service_enabled{instance="good"}'
        values: 0+0x30
      - series: 'ib_at_service_observing{instance="bad"}'
        values: 0+0x30
      - series: 'ib_at_service_observing{instance="good"}'
        values: 0+0x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtSecondListener",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'ib_at_port_audit_sharing{instance="bad"}'
        values: 0 1 0+0x28
      - series: 'ib_at_port_audit_sharing{instance="good"}'
        values: 0+0x30
      - series: 'ib_at_port_audit_tables{instance="bad"}'
        values: 0+0x30
      - series: 'ib_at_port_audit_tables{instance="good"}'
        values: 0+0x30
      - series: 'ib_at_port_audit_sl_varies{instance="bad"}'
        values: 0+0x30
      - series: 'ib_at_port_audit_sl_varies{instance="good"}'
        values: 1+0x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IbAtAuditFinding",alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
