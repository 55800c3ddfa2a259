# A Prometheus configuration that gives the same series as the charts' ServiceMonitors. The demo runs it.
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: quintet
    honor_labels: true
    kubernetes_sd_configs:
      - role: endpoints
    relabel_configs:
      - action: keep
        source_labels:
          [__meta_kubernetes_service_label_app_kubernetes_io_part_of, __meta_kubernetes_endpoint_port_name]
        regex: quintet;metrics
      - source_labels: [__meta_kubernetes_service_label_app_kubernetes_io_name]
        target_label: job
        replacement: quintet-$1
      - { source_labels: [__meta_kubernetes_namespace], target_label: namespace }
      - { source_labels: [__meta_kubernetes_pod_name], target_label: pod }
