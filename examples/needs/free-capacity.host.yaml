# The host's own pods for free-capacity.yaml: 5 of each lent node's 8 CPUs.
apiVersion: v1
kind: Pod
metadata: { name: neighbour-1 }
spec:
  nodeName: host-dedicated-1
  containers:
    - { name: app, image: "registry.k8s.io/pause:3.10", resources: { requests: { cpu: "5" } } }
---
apiVersion: v1
kind: Pod
metadata: { name: neighbour-2 }
spec:
  nodeName: host-dedicated-2
  containers:
    - { name: app, image: "registry.k8s.io/pause:3.10", resources: { requests: { cpu: "5" } } }
