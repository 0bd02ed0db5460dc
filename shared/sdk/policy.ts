// What `import … from "podferry/policy"` gives: the rules and virtual objects that the built-ins share.

export {
  allowFields,
  allowInteger,
  allowList,
  allowOneOf,
  allowText,
  type FieldRule,
  fieldRefusal,
  refuseField,
} from "../policy/allowed-fields.ts";
export {
  asksForBalancer,
  isBalancer,
  isCarriedBalancer,
  isGrantedPort,
  MOST_BALANCER_PORTS,
  mayBeBalancer,
  opensNodePorts,
  passedAnnotationsOf,
  withoutBalancer,
} from "../policy/balancers.ts";
export { hasBudgets, whyBudgetNotCarried } from "../policy/budgets.ts";
export { whyNotServed } from "../policy/certificates.ts";
export {
  awaits,
  claimOfStandIn,
  isHandedBack,
  isStandInOf,
  isVolumeName,
  MOST_CLAIMS_OF_A_POD,
  mayBeSecondStandIn,
  mayHoldData,
  mirrorOfHostClaim,
  ordersDeletion,
  recordedIn,
  records,
  sourceOfHostClaim,
  sourceRecording,
  volumeNameFor,
  whyLost,
} from "../policy/claims.ts";
export {
  classAlias,
  hasStorage,
  hostClassFor,
  hostOfTerm,
  hostsOf,
  isLentBy,
  isServedClass,
  lentClassesOf,
  lentNameOf,
  mirrorLabelFor,
  standingFor,
  termsWithout,
} from "../policy/classes.ts";
export { isJustMade } from "../policy/event-age.ts";
export { involved, reflectedEvent, refusalEvent, warningEvent, withNameReplaced } from "../policy/events.ts";
export { allowPath, allowPattern, exposedMarks, whyNotTenants } from "../policy/exposed.ts";
export { hasRun, KEEP_OFF_MIRRORS, whyNotForwarded, withOwnPatch } from "../policy/forwarding.ts";
export {
  controlledBy,
  isHostPodOf,
  isWithdrawn,
  pinnedNodeOf,
  tenantUidOf,
  withdrawnUid,
} from "../policy/host-pods.ts";
export { isHostnameWithin } from "../policy/hostnames.ts";
export {
  asksForIngress,
  ingressClassOf,
  isIngressClassOf,
  MOST_TLS_ENTRIES,
  tlsSecretsOf,
} from "../policy/ingresses.ts";
export { matchesAnyPattern } from "../policy/key-patterns.ts";
export {
  addedLabels,
  CONTROL_PLANE_LABELS,
  isLentLabel,
  isLentWithoutWorkers,
  isMirroredLabel,
  isMirrorOf,
  nodeClaimedBy,
} from "../policy/lending.ts";
export type { Quota } from "../policy/link.ts";
export { type Allowance, domainOf, type PodPolicy } from "../policy/link.ts";
export { isExtendedResource, tenantsResources } from "../policy/mirror-resources.ts";
export {
  hostNamespace,
  isApiServerService,
  isIpAddress,
  mirrorName,
  nodeNamedBy,
  shortened,
  systemNamespace,
  tokenSecretName,
} from "../policy/names.ts";
export {
  API_SERVICE,
  apiEndpointOf,
  copiesAllServices,
  isWithin,
  mayExpose,
  mayRoute,
  servicesBeyondTenant,
  sliceLabels,
  whyForbiddenApiAddress,
  whyNotRouted,
} from "../policy/network.ts";
export {
  carriesPolicies,
  hasPolicies,
  ISOLATION,
  isIsolated,
  LABEL_DIGEST,
  labelDigestsOf,
  OPEN_LABEL,
  openLabelChanges,
  policySettingsOf,
  reachesHostPod,
} from "../policy/network-policies.ts";
export { holdsFor, requirementsOf, withSettled } from "../policy/node-needs.ts";
export { isCopyForPods } from "../policy/ownership.ts";
export {
  isPlaceholder,
  LEAST_PLACEHOLDER_PRIORITY,
  PLACEHOLDER_COMPONENT,
  PLACEHOLDER_SELECTOR,
  placeholderName,
  placeholdersAmong,
  podOfPlaceholder,
  requestKeyOf,
} from "../policy/placeholders.ts";
export {
  lentPrioritiesOf,
  mapsPriority,
  missingPriorities,
  priorityClassFor,
  withPriorityClass,
} from "../policy/priority-classes.ts";
export { type IssuedToken, tokenKey, tokenProjections, trustBundleProjections } from "../policy/projections.ts";
export {
  hasQuota,
  isEnforced,
  isShare,
  NEED_SHARDS,
  needName,
  quotaDigest,
  SHARE_COMPONENT,
  SHARE_NAME,
  sameAmounts,
} from "../policy/quota.ts";
export { isWholeNumbered } from "../policy/quota-keys.ts";
export { isForRoom, NoRoomYet, quotaExceeded, removalOfShares } from "../policy/quota-refusals.ts";
export { quotaUseOf } from "../policy/quota-use.ts";
export {
  aliasOf,
  CONFIG_KINDS,
  type ConfigKind,
  canExist,
  describeConfig,
  isReservedName,
  type NamedConfig,
  namedConfigs,
  nameOnHost,
  referenceName,
  volumesUsedBy,
  whyTooMany,
} from "../policy/references.ts";
export { asRefusal, isLasting, tryEach } from "../policy/refusals.ts";
export { isMadeByPodferry, isSyncCopy, sourceUidOf, syncLabels } from "../policy/sync-copies.ts";
export { TIMERS } from "../policy/timers.ts";
export {
  isDiscarded,
  newTokenSecret,
  podOfTokenSecret,
  TOKEN_NEED,
  type TokenNeed,
  tokenRenewal,
  tokensDueInMs,
} from "../policy/token-secret.ts";
export { turnOf } from "../policy/turns.ts";
export { GENERATION_FIELD, lastWritten, overlay, writtenNames } from "../policy/written.ts";
export {
  BUDGET_COUNT,
  BUDGET_LIFT,
  BUDGET_LIFTED,
  type BudgetCount,
  type BudgetLift,
  CORDONED_PODS,
  type CordonedNode,
  type CordonedPods,
} from "../protocol/budget-objects.ts";
export { COPY_RECEIPT, type CopyReceipt, REFERENCE, receiptKindOf, setKindOf } from "../protocol/copy-objects.ts";
export { digest } from "../protocol/digest.ts";
export { EXPOSE_REASON, INGRESS_CERTIFICATES, type KeyPair } from "../protocol/expose-objects.ts";
export { ANNOTATION, METRICS_PATH, OUR_PREFIX, PROVISIONER, SAFE_TO_EVICT, TAINT } from "../protocol/marks.ts";
export { memoized } from "../protocol/memoized.ts";
export {
  BALANCER_PLACES,
  type BalancerPlaces,
  LENT_NAMESPACE,
  MOST_LISTED_NAMESPACES,
  NAMESPACE_LIST,
  NETWORK_REASON,
  TENANT_DNS,
} from "../protocol/network-objects.ts";
export { NODE_USAGE, NODE_VIEW, type NodeUsage, type NodeView } from "../protocol/node-objects.ts";
export {
  NODE_ANSWER,
  NODE_REQUEST,
  NODE_REQUEST_REASON,
  type NodeAnswer,
  type NodeNeed,
  type NodeRequest,
  PLACEHOLDER_LIST,
  PLACEHOLDER_PLACES,
  type Placeholder,
  type Turn,
  UNSCHEDULABLE_POD,
  type UnschedulablePod,
} from "../protocol/placeholder-objects.ts";
export {
  MOST_POLICIES,
  POLICY_RECEIPT,
  POLICY_SET,
  type PolicyReceipt,
  type PolicySelectors,
  type PolicySet,
  type RefusedPolicy,
  type SentPeer,
  type SentPolicy,
} from "../protocol/policy-objects.ts";
export { LENT_PRIORITIES } from "../protocol/priority-objects.ts";
export { QUOTA_NEED, QUOTA_QUEUE, QUOTA_SHARE, QUOTA_USE, type QuotaNeed } from "../protocol/quota-objects.ts";
export {
  CLAIM_REASON,
  LENT_CLASSES,
  type LentClass,
  VOLUME_VIEW,
  type VolumeView,
} from "../protocol/storage-objects.ts";
export { SYNC_REASON, SYNC_VERDICT } from "../protocol/sync-objects.ts";
export { MIRROR_REFUSALS, type MirrorRefusals, UNFORWARDED_POD } from "../protocol/tenant-objects.ts";
export {
  boundedMessage,
  isRefusedContainer,
  POD_VERDICT,
  REASON,
  type RefusedContainer,
} from "../protocol/verdicts.ts";
export { virtualKind } from "../protocol/virtual-objects.ts";
