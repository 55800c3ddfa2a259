{{- if .Values.rules.enabled }}
{{- $file := .Files.Get "alerts.yaml" | fromYaml }}
{{- with $url := .Values.rules.runbookURL }}
{{- range $file.groups }}
{{- range .rules }}
{{- $_ := set .annotations "runbook_url" (printf "%s#%s" $url (lower .alert)) }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml .Values.rules.labels | nindent 4 }}
spec: {{- toYaml $file | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml .Values.dashboard.labels | nindent 4 }}
data:
  quintet.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
