# For `promtool test rules`.
rule_files: [../../dashboards/prometheus/rules.yaml]
evaluation_interval: 15s
tests:
  - name: rates and percentiles, and nothing but a zero rate from an idle series
    interval: 15s
    input_series:
      - { series: 'impel_sends_total{policy="busy"}', values: 0+1500x8 }
      - { series: 'impel_sends_total{policy="idle"}', values: 7+0x8 }
      - { series: 'impel_cache_misses_total{policy="busy"}', values: 0+375x8 }
      - { series: 'impel_cache_misses_total{policy="idle"}', values: 3+0x8 }
      - { series: 'impel_msgsend_cost_seconds_bucket{policy="busy",le="2"}', values: 0+0x8 }
      - { series: 'impel_msgsend_cost_seconds_bucket{policy="busy",le="4"}', values: 0+15x8 }
      - { series: 'impel_msgsend_cost_seconds_bucket{policy="busy",le="+Inf"}', values: 0+15x8 }
      - { series: 'impel_msgsend_cost_seconds_bucket{policy="idle",le="4"}', values: 5+0x8 }
      - { series: 'impel_msgsend_cost_seconds_bucket{policy="idle",le="+Inf"}', values: 5+0x8 }
      - { series: 'impel_msgsend_latency_seconds_bucket{policy="busy",le="100"}', values: 0+15x8 }
      - { series: 'impel_msgsend_latency_seconds_bucket{policy="busy",le="+Inf"}', values: 0+15x8 }
    promql_expr_test:
      - expr: run:impel_sends:rate1m + 0
        eval_time: 2m
        exp_samples: [{ labels: '{policy="busy"}', value: 100 }, { labels: '{policy="idle"}', value: 0 }]
      - expr: run:impel_cache_misses_per_send:ratio_rate1m + 0
        eval_time: 2m
        exp_samples: [{ labels: '{policy="busy"}', value: 0.25 }]
      - expr: run:impel_msgsend_cost_seconds:p50_rate1m + 0
        eval_time: 2m
        exp_samples: [{ labels: '{policy="busy"}', value: 3 }]
      - expr: run:impel_msgsend_latency_seconds:p99_rate1m + 0
        eval_time: 2m
        exp_samples: [{ labels: '{policy="busy"}', value: 99 }]

  - name: a violation is seen even if the run ended before the first scrape
    interval: 15s
    input_series:
      - { series: 'impel_violations_total{runtime="broken",scenario="mixed"}', values: _ _ 3 3 }
      - { series: 'impel_violations_total{runtime="impel",scenario="mixed"}', values: 0 0 0 0 }
    alert_rule_test:
      - { eval_time: 15s, alertname: ImpelViolations }
      - eval_time: 30s
        alertname: ImpelViolations
        exp_alerts:
          - exp_labels: { severity: critical, runtime: broken, scenario: mixed }
            exp_annotations: { summary: broken gave 3 wrong answers in mixed }

  - name: a crash is raised for a while, and a failed run is not a crash
    interval: 1m
    input_series:
      - { series: 'impel_runs_total{instance="a",state="crashed"}', values: 0 0 1+0x30 }
      - { series: 'impel_runs_total{instance="a",state="failed"}', values: 0+1x32 }
    alert_rule_test:
      - { eval_time: 1m, alertname: ImpelRunCrashed }
      - eval_time: 2m
        alertname: ImpelRunCrashed
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, state: crashed }
            exp_annotations: { summary: A worker on a crashed or hung; GET /v1/runs has the reason }
      - { eval_time: 20m, alertname: ImpelRunCrashed }

  - name: reclamation has stalled only if much waits and nothing is freed
    interval: 15s
    input_series:
      - { series: 'impel_cache_retired_bytes{runtime="stuck",scenario="s"}', values: 2000000+1000x12 }
      - { series: 'impel_cache_tables_freed_total{runtime="stuck",scenario="s"}', values: 50+0x12 }
      - { series: 'impel_cache_retired_bytes{runtime="busy",scenario="s"}', values: 2000000+0x12 }
      - { series: 'impel_cache_tables_freed_total{runtime="busy",scenario="s"}', values: 50+50x12 }
      - { series: 'impel_cache_retired_bytes{runtime="quiet",scenario="s"}', values: 4096+0x12 }
      - { series: 'impel_cache_tables_freed_total{runtime="quiet",scenario="s"}', values: 50+0x12 }
    alert_rule_test:
      - { eval_time: 45s, alertname: ImpelReclamationStalled }
      - eval_time: 3m
        alertname: ImpelReclamationStalled
        exp_alerts:
          - exp_labels: { severity: warning, runtime: stuck, scenario: s }
            exp_annotations: { summary: stuck holds retired tables in s and frees none }

  - name: a failing disk, then a server that is down
    interval: 1m
    input_series:
      - { series: 'impel_store_errors_total{instance="a"}', values: 0 0 2 }
      - { series: 'up{instance="a",job="impel"}', values: 1 1 1 0 0 0 }
    alert_rule_test:
      - { eval_time: 1m, alertname: ImpelStoreFailing }
      - eval_time: 2m
        alertname: ImpelStoreFailing
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: a cannot save its results; its disk may be full }
      - { eval_time: 3m, alertname: ImpelServerDown }
      - eval_time: 5m
        alertname: ImpelServerDown
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, job: impel }
            exp_annotations: { summary: a does not answer }

  - name: a profiled program that is slow and forwards, one that is well, and one that is idle
    interval: 1m
    input_series:
      - { series: 'impel_program_sends_total{program="ill"}', values: 0+6000000x12 }
      - { series: 'impel_program_forwarded_sends_total{program="ill"}', values: 0+600000x12 }
      - { series: 'impel_program_msgsend_latency_seconds_bucket{program="ill",le="5e-06"}', values: 0+5000x12 }
      - { series: 'impel_program_msgsend_latency_seconds_bucket{program="ill",le="0.0001"}', values: 0+6000x12 }
      - { series: 'impel_program_msgsend_latency_seconds_bucket{program="ill",le="+Inf"}', values: 0+6000x12 }
      - { series: 'impel_program_sends_total{program="well"}', values: 0+6000000x12 }
      - { series: 'impel_program_forwarded_sends_total{program="well"}', values: 0+600x12 }
      - { series: 'impel_program_msgsend_latency_seconds_bucket{program="well",le="5e-06"}', values: 0+6000x12 }
      - { series: 'impel_program_msgsend_latency_seconds_bucket{program="well",le="+Inf"}', values: 0+6000x12 }
      - { series: 'impel_program_sends_total{program="idle"}', values: 0+600x12 }
      - { series: 'impel_program_forwarded_sends_total{program="idle"}', values: 0+600x12 }
    alert_rule_test:
      - { eval_time: 3m, alertname: ImpelProgramSendsSlow }
      - eval_time: 10m
        alertname: ImpelProgramSendsSlow
        exp_alerts:
          - exp_labels: { severity: warning, program: ill }
            exp_annotations: { summary: One in a hundred of the lookups of ill takes over 5 microseconds }
      - eval_time: 10m
        alertname: ImpelProgramForwardsOften
        exp_alerts:
          - exp_labels: { severity: warning, program: ill }
            exp_annotations: { summary: Over 5% of the sends of ill are forwarded; its profile names them }
