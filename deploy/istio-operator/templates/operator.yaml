{{- if .Values.watchNamespaces }}
{{- fail "watchNamespaces: a mesh spans the cluster, so this operator watches all namespaces" }}
{{- end }}
{{- $name := include "quintet.name" . }}
{{- $address := printf "--spiffe-address=%s.%s.svc:443" $name .Release.Namespace }}
{{- $_ := set .Values "args" (prepend .Values.args $address) }}
{{ include "quintet.operator" (set . "openPorts" (list 9443)) }}
---
# The SPIFFE endpoint. It answers only once a control plane turns it on.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "quintet.labels" . | nindent 4 }}
spec:
  selector: {{- include "quintet.selector" . | nindent 4 }}
  ports:
    - {name: https-spiffe, port: 443, targetPort: 9443}
