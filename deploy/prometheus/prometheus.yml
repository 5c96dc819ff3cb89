# As Compose runs it. Elsewhere, list each node's HTTP port under `targets`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts and the dashboard know the job by this name.
  - job_name: sixgun
    static_configs:
      - targets: ["sixgun:7680"]
