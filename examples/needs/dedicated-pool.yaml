# The host's pool is tainted dedicated=tenant:NoSchedule, and the link has
# pods.tolerations: ["dedicated={tenant}:NoSchedule"].
#
#   kubectl --kubeconfig $TENANT apply -f dedicated-pool.yaml
#   kubectl --kubeconfig $TENANT get pods -l app=logs -o wide
#
# This DaemonSet tolerates nothing, and has a pod on each node of the pool. `kubectl describe node host-dedicated-1`
# shows the taint in the host and not in the tenant.
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: logs }
spec:
  selector:
    matchLabels: { app: logs }
  template:
    metadata:
      labels: { app: logs }
    spec:
      nodeSelector: { pool: dedicated }
      containers:
        - { name: logs, image: "registry.k8s.io/pause:3.10" }
