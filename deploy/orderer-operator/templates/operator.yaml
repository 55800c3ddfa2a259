{{ include "quintet.operator" . }}
