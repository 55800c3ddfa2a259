{{- if .Values.watchNamespaces }}
{{- fail "watchNamespaces: this operator reads and annotates Namespaces, so it needs its rights cluster-wide" }}
{{- end }}
{{ include "quintet.operator" . }}
