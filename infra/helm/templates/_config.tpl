{{- define "podferry.ownNats" -}}
{{- if not (dig "nats" "url" "" .Values.config) }}true{{ end -}}
{{- end -}}

{{/* podferry.yaml: the given config, with an entry for each linked cluster, and the chart's NATS. */}}
{{- define "podferry.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- $clusters := $config.clusters | default dict -}}
{{- $linked := list -}}
{{- range $config.links -}}
  {{- $host := .host | default (dig "linkDefaults" "host" "" $config) -}}
  {{- $linked = concat $linked (list (required "each of config.links needs a tenant" .tenant) (required "each of config.links needs a host" $host)) -}}
{{- end -}}
{{- if not (has .Values.cluster $linked) -}}
  {{- fail (printf "cluster is %q, which is in none of config.links: set it to this cluster's name there" .Values.cluster) -}}
{{- end -}}
{{- range uniq $linked -}}
  {{- $entry := get $clusters . | default dict -}}
  {{- if not (or (eq . $.Values.cluster) $.Values.ownSideOnly $entry.kubeconfig) -}}
    {{- $_ := set $entry "kubeconfig" (printf "/etc/podferry/secrets/%s.kubeconfig" .) -}}
  {{- end -}}
  {{- $_ := set $clusters . $entry -}}
{{- end -}}
{{- $_ := set $config "clusters" $clusters -}}
{{- if include "podferry.ownNats" . -}}
  {{- if .Values.ownSideOnly -}}
    {{- fail "ownSideOnly needs config.nats.url: the other sites cannot reach the chart's own NATS" -}}
  {{- end -}}
  {{- $url := printf "nats://podferry:${PODFERRY_NATS_PASSWORD}@%s-nats:4222" (include "podferry.name" .) -}}
  {{- $_ := set $config "nats" (merge (dict "url" $url) ($config.nats | default dict)) -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}
