# For a Prometheus in the cluster. It finds the pods in DNS, so it needs no rights to the API.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts and the dashboard know the job by this name.
  - job_name: sixgun
    dns_sd_configs:
      - names: [sixgun-nodes.sixgun.svc.cluster.local]
        type: A
        port: 7680
        refresh_interval: 15s
