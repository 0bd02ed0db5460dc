apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "podferry.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "podferry.labels" . | nindent 4 }}
data:
  podferry.yaml: | {{- include "podferry.config" . | nindent 4 }}
