apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: shop
spec:
  secretName: shop-tls
  dnsNames: [shop.example]
  issuerRef: { kind: ClusterIssuer, name: self-signed }
---
# It stays Pending until the Secret is back.
apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  containers:
    - name: app
      image: registry.k8s.io/pause:3.10
      volumeMounts: [{ name: tls, mountPath: /etc/tls, readOnly: true }]
  volumes:
    - name: tls
      secret: { secretName: shop-tls }
