apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: self-signed
  labels: { shared: "true" }
spec:
  selfSigned: {}
