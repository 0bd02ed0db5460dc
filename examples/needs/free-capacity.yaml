# Each mirror offers what the host's other pods have left of that very node.
#
#   kubectl --kubeconfig $HOST apply -f free-capacity.host.yaml
#   kubectl --kubeconfig $TENANT get nodes \
#     -o custom-columns=NAME:.metadata.name,MACHINE:.status.nodeInfo.machineID,FREE:.status.allocatable.cpu
#   kubectl --kubeconfig $TENANT apply -f free-capacity.yaml
#
# Both mirrors offer 3 CPUs. That is 6 in all, yet this pod stays unscheduled, because it fits on neither. It starts
# on host-dedicated-2 after:
#
#   kubectl --kubeconfig $HOST delete pod neighbour-2
apiVersion: v1
kind: Pod
metadata: { name: big }
spec:
  nodeSelector: { pool: dedicated }
  containers:
    - { name: app, image: "registry.k8s.io/pause:3.10", resources: { requests: { cpu: "4" } } }
