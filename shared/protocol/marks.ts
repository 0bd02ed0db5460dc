// The labels, annotations and taints that podferry leaves in clusters. They are a stored format: never rename one.

export const OUR_PREFIX = "podferry.dev/";

export const LABEL = {
  /** On a mirror, its lease, a stand-in and a tenant's IngressClass: the host's name. */
  host: "podferry.dev/host",
  /** On a mirror: its host node's own hostname label, whatever the mirror is called. */
  hostname: "podferry.dev/hostname",
  /** On a host namespace and all that podferry makes in it. */
  tenant: "podferry.dev/tenant",
  tenantNamespace: "podferry.dev/tenant-namespace",
  /** On what podferry keeps on a host for its own work: `dns`, `placeholder`, `quota` or `function`. */
  component: "podferry.dev/component",
  /** On a host pod, its token Secret, and a host claim. */
  tenantUid: "podferry.dev/tenant-uid",
  /** On a copy that is kept for pods, such as that of a ConfigMap, Secret or Service. */
  copy: "podferry.dev/copy",
  /** On a Service's copy that podferry has made a load balancer. */
  balancer: "podferry.dev/balancer",
  /** On a sync's copy, and on a definition that came with one: the cluster that it is from. */
  syncedFrom: "podferry.dev/synced-from",
  /** On a sync's copy: a digest of its kind and name, since operators pass labels on to what they make. */
  copyId: "podferry.dev/copy-id",
  /** On a sync's copy: the UID of its source. On a grant: that of the object which is returned. */
  sourceUid: "podferry.dev/source-uid",
  /** On a copy in a tenant that a sync's `returns` has brought. */
  returned: "podferry.dev/returned",
  /** On the ConfigMap that lets a host's object go to the tenant: a digest of the kind whose copy has named it. */
  grant: "podferry.dev/grant",
  /** On the checked copy of a TLS Secret: a digest of the name of the Ingress that it is for. */
  certificateOf: "podferry.dev/certificate-of",
  /** On a NetworkPolicy in a host or system namespace: `copy`, or `isolation` for podferry's own. */
  policy: "podferry.dev/policy",
  /** On an isolated tenant's host pod that none of the tenant's policies selects in that direction. */
  openIngress: "podferry.dev/open-ingress",
  openEgress: "podferry.dev/open-egress",
  /** On a token Secret, in seconds since 1970. It is a label because a Secret's annotations never reach the bus. */
  renewAt: "podferry.dev/renew-at",
  /** On a token Secret that pod-forward has made itself, and so does not wait for. */
  unawaited: "podferry.dev/unawaited",
} as const;

export const ANNOTATION = {
  /** On a mirror or a host namespace: the ID of the cluster at the link's other end. */
  peerId: "podferry.dev/peer-id",
  /** On a host namespace that podferry made, and so may delete. */
  made: "podferry.dev/made",
  /** On a host namespace: the Pod Security level that podferry gave it. */
  security: "podferry.dev/security",
  /** On a host namespace whose tenant namespace is gone, or outside `pods.namespaces`: why it stays. */
  kept: "podferry.dev/kept",
  /** On a share: a digest of the quota that it is fitted to. On a host namespace: that it has been given a share. */
  quota: "podferry.dev/quota",
  /** On a host namespace that has the policies of `network.isolate`. */
  isolated: "podferry.dev/isolated",
  /** On a mirror: its host node. On a host claim: the node that it was made for. */
  node: "podferry.dev/node",
  nodeUid: "podferry.dev/node-uid",
  providerId: "podferry.dev/provider-id",
  /** On a mirror that has podferry's address: its host node's own, as JSON. */
  addresses: "podferry.dev/addresses",
  /** On a mirror, a host pod, a placeholder or a sync's copy: what podferry last put there. */
  written: "podferry.dev/written",
  /** On a host pod that mounts them: the tenant pod's labels and annotations, as the downward API lays them out. */
  labels: "podferry.dev/labels",
  annotations: "podferry.dev/annotations",
  /** On a host pod: the extended resources that it does not request, because only its mirror has them. */
  tenantResources: "podferry.dev/tenant-resources",
  /**
   * On a copy with another name than its source's, a grant, a host claim, and a tenant's class that a host lends. It is
   * the one annotation that is never trimmed.
   */
  sourceName: "podferry.dev/source-name",
  /** On a host claim that a pod may have mounted, and that so may hold data. */
  used: "podferry.dev/used",
  /**
   * On a host claim: the UID of its owner's stand-in. pod-forward writes it before a pod mounts the claim, and
   * claim-forward when it sees the tenant's claim bound to a stand-in that might otherwise pass for a second one.
   */
  standIn: "podferry.dev/stand-in",
  /** On a tenant's claim: the UID of the pod with a preset node for which podferry has selected that node. */
  selectedFor: "podferry.dev/selected-for",
  /** On a tenant's claim: the UID of the host claim whose provisioner has given up on the selected node. */
  givenUp: "podferry.dev/given-up",
  /** On a system namespace: the address of the tenant's DNS, which running pods have for life. */
  dnsAddress: "podferry.dev/dns-address",
  /** On a DNS pod: a digest of the newest Corefile. A change to it makes the kubelet refresh the file at once. */
  corefile: "podferry.dev/corefile",
  /** On a budget's copy, just before it is deleted: the cordoned node that it held, and when that became overdue. */
  liftedFor: "podferry.dev/lifted-for",
  /** On a tenant pod: its own strategic merge patch. */
  patch: "podferry.dev/patch",
  /** On an unschedulable tenant pod that may ask several hosts for a node: whose turn it is, as JSON. */
  turn: "podferry.dev/turn",
  /** Only on the bus: a trigger's `where` has not passed the object, and another trigger gets its metadata. */
  withheld: "podferry.dev/withheld",
  /** On the stub for an object that does not fit on the bus: why. */
  tooLarge: "podferry.dev/too-large",
} as const;

export const TAINT = {
  /** Keeps the pods of a tenant with nodes of its own off the mirrors, until they opt in. */
  optIn: "podferry.dev/mirror",
  /** Keeps new pods off the mirrors of a lost host, under `onHostLoss: hold`. */
  hostLost: "podferry.dev/host-lost",
  /** Steers new pods away from a mirror on whose node the host has just failed to place one. */
  placementFailed: "podferry.dev/placement-failed",
} as const;

export const POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce";

/** Without it, cluster-autoscaler keeps a node for a pod whose kind of controller it does not know. */
export const SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/** The `component` label's value on the pod of a function that is deployed to a serverless platform. */
export const FUNCTION_COMPONENT = "function";

/** Tells metrics-server where to ask. A mirror has this annotation only while podferry answers as its kubelet. */
export const METRICS_PATH = "metrics.k8s.io/resource-metrics-path";

/** The provisioner of the classes that hosts lend, and the CSI driver of stand-ins. No such driver runs anywhere. */
export const PROVISIONER = "volumes.podferry.dev";
