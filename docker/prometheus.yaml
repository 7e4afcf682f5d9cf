global:
  # Runs are short. Grafana's data source states the same interval.
  scrape_interval: 1s
  evaluation_interval: 5s
rule_files: [rules.yaml]
scrape_configs:
  - job_name: impel
    static_configs:
      - targets: ["server:8477"]
