# The tenant uses the host's cert-manager, and runs none of its own. Give the clusters your own contexts.
clusters:
  dev: { context: dev }
  east: { context: east }
links:
  - tenant: dev
    host: east
    sync:
      # A Certificate goes to the host. Its status comes back, and so does the Secret that it names.
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        returns: [{ kind: Secret, nameAt: spec.secretName }]
      # The tenant sees, read-only, the issuers that the host's owner has labelled.
      - apiVersion: cert-manager.io/v1
        kind: ClusterIssuer
        from: host
        selector: shared=true
