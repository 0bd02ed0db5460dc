# No scheduler of the tenant's sees this pod, and it runs on the real node that it names.
#
#   kubectl --kubeconfig $TENANT apply -f preset-node.yaml
#   kubectl --kubeconfig $HOST get pods -A -o wide --field-selector metadata.name=pinned
apiVersion: v1
kind: Pod
metadata: { name: pinned }
spec:
  nodeName: host-dedicated-2
  containers:
    - { name: app, image: "registry.k8s.io/pause:3.10" }
