{{- if .Values.watchNamespaces }}
{{- fail "watchNamespaces cannot apply: layers span the cluster" }}
{{- end }}
{{- /* A fixed path lets a restarted container clear what the last one left. A later entry overrides it. */}}
{{- $_ := set .Values "env" (prepend .Values.env (dict "name" "DATA_PATH" "value" "/tmp")) }}
{{ include "quintet.operator" . }}
