{{/* A chart whose operator serves more than metrics lists those ports in openPorts. */}}
{{- define "quintet.networkPolicy" -}}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "quintet.name" . }}-ingress
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "quintet.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "quintet.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- /* Some network plugins apply policies to the kubelet's probes too. */}}
    - ports: [{port: health}{{ range .openPorts }}, {port: {{ . }}}{{ end }}]
    {{- /* A rule with no peers would admit everyone. */}}
    {{- with .Values.networkPolicy.metricsFrom }}
    - ports: [{port: metrics}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
