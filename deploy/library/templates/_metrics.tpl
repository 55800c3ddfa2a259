{{- define "quintet.metrics" -}}
{{- $name := printf "%s-metrics" (include "quintet.name" . | trunc 55 | trimSuffix "-") }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "quintet.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "quintet.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "quintet.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "quintet.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # A series about a resource keeps that resource's namespace.
      honorLabels: true
      # The alerts and the dashboard know the operators by this job.
      relabelings:
        - {action: replace, targetLabel: job, replacement: quintet-{{ .Chart.Name }}}
{{- end }}
{{- end }}
