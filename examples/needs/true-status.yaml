# A tenant pod shows what its host pod really does. The annotations tell the lab's simulated nodes what that is.
#
#   kubectl --kubeconfig $TENANT apply -f true-status.yaml
#   kubectl --kubeconfig $TENANT get pods,jobs
#
# The Job completes, although none of its pods was ever Running. `slow` is Pending, in ContainerCreating, until:
#
#   kubectl --kubeconfig $TENANT annotate pod slow lab.podferry.dev/fate=runs --overwrite
apiVersion: v1
kind: Pod
metadata:
  name: slow
  annotations: { lab.podferry.dev/fate: never-starts }
spec:
  nodeSelector: { pool: dedicated }
  containers:
    - { name: app, image: "registry.k8s.io/pause:3.10" }
---
apiVersion: batch/v1
kind: Job
metadata: { name: instant }
spec:
  completions: 3
  parallelism: 3
  template:
    metadata:
      annotations: { lab.podferry.dev/fate: exits-0 }
    spec:
      nodeSelector: { pool: dedicated }
      restartPolicy: Never
      containers:
        - { name: app, image: "busybox:1.37", command: ["true"] }
