# What `podferry lab` submits to its tenant. The hosts' pools carry the taint dedicated=tenant:NoSchedule, yet
# no workload tolerates it: the link does, and so the mirrors do not show it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: default
spec:
  selector:
    matchLabels: { app: agent }
  template:
    metadata:
      labels: { app: agent }
    spec:
      containers:
        - name: agent
          image: registry.k8s.io/pause:3.10
          resources:
            requests: { cpu: 100m, memory: 64Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
spec:
  replicas: 4
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      # Each mirror names its host in a label, so the tenant's own scheduler can spread pods over clusters.
      topologySpreadConstraints:
        - topologyKey: podferry.dev/host
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: { app: web }
      containers:
        - name: web
          image: nginx:1.29
          resources:
            requests: { cpu: "1", memory: 256Mi }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: default
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: db }
  template:
    metadata:
      labels: { app: db }
    spec:
      containers:
        - name: db
          image: redis:7
          args: [--appendonly, "yes"]
          volumeMounts:
            - { name: data, mountPath: /data }
  # The claims name no class, so they get the hosts' default, which the link lends to the tenant.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
