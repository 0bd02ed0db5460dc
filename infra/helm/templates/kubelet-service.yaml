{{- $config := include "podferry.config" . | fromYaml }}
{{- with (get $config.clusters .Values.cluster).kubelet }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "podferry.name" $ }}-kubelet
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "podferry.labels" $ | nindent 4 }}
  annotations: {{ toJson $.Values.kubeletService.annotations }}
spec:
  type: {{ $.Values.kubeletService.type }}
  clusterIP: {{ quote $.Values.kubeletService.clusterIP }}
  selector: {{- include "podferry.selector" $ | nindent 4 }}
    app.kubernetes.io/component: up
  ports:
    - { name: kubelet, port: {{ splitList ":" .listen | last }} }
{{- end }}
