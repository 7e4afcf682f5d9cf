groups:
  - name: impel-recording
    rules:
      - record: run:impel_sends:rate1m
        expr: rate(impel_sends_total[1m])
      - record: run:impel_cache_misses_per_send:ratio_rate1m
        expr: rate(impel_cache_misses_total[1m]) / (rate(impel_sends_total[1m]) > 0)
      - record: run:impel_msgsend_cost_seconds:p50_rate1m
        expr: histogram_quantile(0.5, rate(impel_msgsend_cost_seconds_bucket[1m])) >= 0
      - record: run:impel_msgsend_latency_seconds:p99_rate1m
        expr: histogram_quantile(0.99, rate(impel_msgsend_latency_seconds_bucket[1m])) >= 0

  - name: impel-alerts
    rules:
      # Not increase(), which sees nothing of a run that ended before its series was first scraped.
      - alert: ImpelViolations
        expr: impel_violations_total > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.runtime }} gave {{ $value }} wrong answers in {{ $labels.scenario }}"
      - alert: ImpelRunCrashed
        expr: increase(impel_runs_total{state="crashed"}[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "A worker on {{ $labels.instance }} crashed or hung; GET /v1/runs has the reason"
      # Tables are freed in batches, so a few may wait for ever without anything being wrong.
      - alert: ImpelReclamationStalled
        expr: impel_cache_retired_bytes > 1048576 and increase(impel_cache_tables_freed_total[1m]) == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.runtime }} holds retired tables in {{ $labels.scenario }} and frees none"
      - alert: ImpelStoreFailing
        expr: increase(impel_store_errors_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot save its results; its disk may be full"
      # These two are for a program under `impel profile --listen`. An idle one has too few sends to judge.
      - alert: ImpelProgramSendsSlow
        expr: >-
          histogram_quantile(0.99, rate(impel_program_msgsend_latency_seconds_bucket[5m])) > 5e-6
          and rate(impel_program_sends_total[5m]) > 10000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One in a hundred of the lookups of {{ $labels.program }} takes over 5 microseconds"
      - alert: ImpelProgramForwardsOften
        expr: rate(impel_program_forwarded_sends_total[5m]) / (rate(impel_program_sends_total[5m]) > 10000) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of the sends of {{ $labels.program }} are forwarded; its profile names them"
      - alert: ImpelServerDown
        expr: up{job="impel"} == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
