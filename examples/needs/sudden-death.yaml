# The clusters are the truth, so a new podferry needs nothing from the one that died.
#
# The lab ends when its own `podferry up` does, so try this where you run `up` yourself, with a nodeSelector that
# fits your mirrors, and the toleration of docs/nodes.md if the tenant has nodes of its own:
#
#   kubectl --kubeconfig $TENANT apply -f sudden-death.yaml
#   kill -9 <the process ID of podferry up>
#   kubectl --kubeconfig $TENANT scale deployment steady --replicas 3
#   podferry up
#
# The third pod starts. In the host, `kubectl get pods -A -l app=steady` shows that the first two were never touched.
apiVersion: apps/v1
kind: Deployment
metadata: { name: steady }
spec:
  replicas: 2
  selector:
    matchLabels: { app: steady }
  template:
    metadata:
      labels: { app: steady }
    spec:
      nodeSelector: { pool: dedicated }
      containers:
        - { name: app, image: "registry.k8s.io/pause:3.10" }
