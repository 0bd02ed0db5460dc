# The name, in `config`, of the cluster that the chart is installed in. podferry reaches it as its service account.
cluster: host

# podferry.yaml. The chart lists every linked cluster under `clusters`, and fills in `nats` for its own server.
config:
  links:
    - tenant: tenant
      host: host

# true: run only this cluster's side, which needs no other cluster's credentials, and a NATS that all sites share.
ownSideOnly: false

# Serve only the links of this shard.
shard: ""

# A Secret of yours, mounted at /etc/podferry/secrets: `<name>.kubeconfig` for each other cluster, and any NATS
# credentials or certificates that `config` names.
secretName: podferry-secrets

replicas: 2

image:
  repository: podferry
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

resources:
  requests: { cpu: 100m, memory: 192Mi }

# For `${VARIABLE}` in the config.
env: []
envFrom: []

# For the modules of custom functions, say.
volumes: []
volumeMounts: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""

rbac:
  create: true
  # On a host: allow logs and exec, though `config` does not say that a tenant has `kubelet` set.
  kubelet: false
  # Further ClusterRole rules, for the links' `sync` lists and for custom functions.
  # `podferry rbac --cluster NAME -o helm` prints them, as a values file.
  extraRules: []

# Where this cluster has `kubelet` set: the Service in front of that port. Its address is the one to advertise.
kubeletService:
  type: ClusterIP
  clusterIP: ""
  annotations: {}

nats:
  # One server of the chart's own, unless `config.nats.url` names an existing one.
  image: nats:2.10.29-alpine
  # A Secret whose key `password` begins with a letter. Default: one is generated, and kept across upgrades.
  passwordSecret: ""
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  # The size of a volume claim for the history. Default: the history goes with the pod.
  storage: ""
  storageClassName: ""
