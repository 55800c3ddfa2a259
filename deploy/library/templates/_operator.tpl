{{/* Everything an operator's chart installs. The chart supplies files/crds.yaml and files/rules.yaml. */}}
{{- define "quintet.operator" -}}
{{ include "quintet.crds" . }}
{{ include "quintet.rbac" . }}
{{ include "quintet.deployment" . }}
{{ include "quintet.metrics" . }}
{{ include "quintet.networkPolicy" . }}
{{- end }}

{{- define "quintet.name" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) }}
{{- $name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "quintet.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "quintet.labels" -}}
{{ include "quintet.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/part-of: quintet
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Templated, so that they upgrade with the chart, and kept, because deleting a CRD deletes its resources. */}}
{{- define "quintet.crds" -}}
{{- if .Values.crds.install }}
{{- range rest (regexSplit "(?m)^---$" (.Files.Get "files/crds.yaml") -1) }}
{{- $crd := fromYaml . }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
