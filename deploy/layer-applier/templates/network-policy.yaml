{{- with .Values.networkPolicy.fluxNamespace }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "quintet.name" $ }}
  namespace: {{ . | quote }}
  labels: {{- include "quintet.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app: source-controller}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9090}]
      from:
        # Flux's own controllers must keep their access, should this be the only policy.
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ $.Release.Namespace | quote }}}
          podSelector:
            matchLabels: {{- include "quintet.selector" $ | nindent 14 }}
{{- end }}
