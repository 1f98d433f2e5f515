global:
  scrape_interval: 15s
  evaluation_interval: 1m
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: driftvec
    static_configs:
      - targets: ["driftvec:9464"]
