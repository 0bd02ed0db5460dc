import { unknownWord } from "../diagnostics/spelling.ts";

const timers = {
  // Electing a cluster's bridge

  /** How long a dead leader keeps the other bridges waiting. */
  leaderKeyLifeMs: 5000,
  /** A leader trusts its key for less than it lives, counted from before it was sent. */
  get leaderKeyTrustMs(): number {
    return 0.9 * this.leaderKeyLifeMs;
  },
  /** How often a leader renews its key. */
  get leaderKeyRenewalMs(): number {
    return this.leaderKeyLifeMs / 5;
  },
  /** How often the other bridges try to take the key. */
  get campaignMs(): number {
    return this.leaderKeyLifeMs / 10;
  },
  /** A leader that cannot renew its key for this long gives up, and so stops its watches. */
  leaderGiveUpMs: 15_000,
  /** How often the key's stream is given the replicas that it lacks. */
  leaderKeyUpkeepMs: 10_000,

  // Noticing that a cluster or a peer is lost

  /** A cluster that is silent for this long does not count as answering. */
  clusterSilenceMs: 10_000,
  /** How often a cluster is asked who it is. */
  get probeMs(): number {
    return 0.3 * this.clusterSilenceMs;
  },
  /** How soon it is asked again after a failure. */
  get probeRetryMs(): number {
    return this.clusterSilenceMs / 10;
  },
  /**
   * A leader resigns once its cluster is silent for this long. Another replica may still reach the cluster, and must
   * have its turn before the mirrors' leases run out.
   */
  get resignMs(): number {
    return 1.5 * this.clusterSilenceMs;
  },
  /** How often each side of a link asks both bridges for their heartbeat. */
  heartbeatMs: 2000,
  /**
   * A peer is lost after this much silence. Longer than a bridge's failover, and much shorter than the 40 s after which
   * Kubernetes gives a node up.
   */
  get peerSilenceMs(): number {
    return this.leaderKeyLifeMs + 3.5 * this.heartbeatMs;
  },
  /**
   * Leases are most of what an idle podferry does. One round may fail before Kubernetes gives a node up, after 40 s.
   */
  leaseRenewalMs: 18_000,
  /** How soon a round of leases is done again that has failed, or has found another number of mirrors. */
  leaseRetryMs: 2000,
  /** A start that finds NATS at once spares the tenants a round of leases. */
  busGraceMs: 1000,
  /** A byte stream fails when its other end is silent for this long. */
  channelSilenceMs: 15_000,
  /** How often each end of a byte stream shows that it is there. */
  get channelPulseMs(): number {
    return this.channelSilenceMs / 10;
  },

  // Bridges

  /**
   * How often a stream is checked, and so about the most often that a flood of malformed messages can have it refilled.
   */
  streamCheckMs: 3000,
  /** How often a history stream is checked. */
  historyCheckMs: 30_000,
  /** A function that is slow or absent may slow a relist this much for each chunk, and no more. */
  relistPatienceMs: 500,
  /** How soon a publisher that failed starts over. */
  publishRetryMs: 500,
  /** What waits for a list, which one unreadable object can break for good, waits no longer than this. */
  listPatienceMs: 10_000,
  /** The least time that a round of derived objects, such as the nodes' usage, takes. */
  shortestRoundMs: 1000,
  /** How often, at most, a stream that is short of room is searched for tombstones. */
  tombstoneSearchMs: 30_000,

  // The bus

  /** How long a request to NATS may take. */
  busRequestMs: 5000,
  /** How soon a stream that could not grow may try again. */
  growthRetryMs: 1000,
  /** How long a dead process keeps an event from the others. */
  ackWaitMs: 6000,
  /** A frozen replica takes its share of deliveries until its pull expires. */
  pullMs: 4000,
  /** Among many links, an idle consumer asks for one message this often. */
  get longestPullMs(): number {
    return 15 * this.pullMs;
  },
  /** Pulls end on a multiple of this, so that idle consumers wake their process together. */
  get pullBeatMs(): number {
    return this.pullMs / 4;
  },
  /** Longer than an unread consumer lives, so a function that missed a tombstone starts over with every key. */
  tombstoneLifeMs: 10 * 60_000,
  /** A consumer that nobody reads for this long expires. */
  get unreadConsumerLifeMs(): number {
    return this.tombstoneLifeMs / 2;
  },
  /** How often a stream's end is read while a new consumer works off a long backlog. */
  readAheadMs: 100,
  /** That reading stops when the consumer has delivered nothing for this long. */
  readAheadPatienceMs: 30_000,
  /** How long a reader trusts that a kind's list is complete before it looks again. */
  listedTrustMs: 1000,
  /** A pod whose event has come this lately gets its tokens with no further read of state. */
  deliveredTrustMs: 1000,
  /** How long one fetch from history may take. */
  historyFetchMs: 5000,
  /** The consumer of a history reader that has gone expires after this long. */
  get historyConsumerLifeMs(): number {
    return 6 * this.historyFetchMs;
  },
  /** A roll call that nobody answers in this time has found no process. */
  rollCallFirstAnswerMs: 2500,
  /** Nobody knows how many processes there are, so the roll call ends after this much silence. */
  rollCallNextAnswerMs: 400,

  // Calling functions

  /** A key that fails is retried after this long, and then after twice as long each time. */
  firstFailureRetryMs: 250,
  /** The ceiling of that back-off. */
  longestFailureRetryMs: 25_000,
  /** A key that waits is retried after this long, and then after twice as long each time. */
  firstWaitRetryMs: 20,
  /** The ceiling of that back-off. */
  longestWaitRetryMs: 5000,
  /** A key that has not come back in this time was settled by another replica. */
  get forgetRetryMs(): number {
    return this.longestFailureRetryMs + 35_000;
  },
  /** A key that waits for an object is woken by it. It is also called this often, in case that news is lost. */
  awaitingMs: 5000,
  /** A link's next run, and the process's exit, wait for its functions. One that hangs must not hold up the others. */
  stopPatienceMs: 5000,
  /** How often replicas compare their revisions while those differ. */
  compareReplicasMs: 2000,
  /** How long that comparison rests while nothing wakes it. */
  idleReplicasMs: 60 * 60_000,

  // Sites and processes

  /** Not a time, but a count. With more links than this, a process stretches the timers of idle work. */
  linksAtFullPace: 12,
  /** In such a process, a cluster that is slow to start holds up the start of the next for this long. */
  startPatienceMs: 10_000,
  /** A function there that has had no event of a kind looks for one this often, in case the news of it was lost. */
  dormantRecheckMs: 4 * 60_000,
  /** How often the address that mirrors give for their kubelet is worked out again. */
  kubeletEndpointRefreshMs: 30_000,
  /** A site warns of one topic at most this often. */
  repeatedWarningMs: 1000,
  /** How long a start waits for its clusters' IDs, to find one cluster under two names. */
  twoNamesPatienceMs: 2000,
  /** How often a cluster whose kubeconfig is unusable is tried again. */
  unusableClusterRetryMs: 2000,
  /** How often each Link's status is compared with how its link fares. That costs no request. */
  linkStatusMs: 1000,
  /** How often the Links are gone through, to find those whose comparison is due. */
  get linkRoundMs(): number {
    return this.linkStatusMs;
  },
  /** A Link keeps its status for this long while its link starts again, and replicas that disagree take turns. */
  linkPatienceMs: 30_000,
  /** How soon the rights that a Link lacks are asked for again, and a Link's clearing away is tried again. */
  linkRetryMs: 5000,
  /** How often the rights are asked for while none is lacking. */
  linkRightsMs: 10 * 60_000,
  /** How long a start waits for the list of Links, before it serves the file's links alone. */
  linkListPatienceMs: 5000,
  /** How often the config file is looked at. */
  configPollMs: 1000,
  /** How often the room on the embedded NATS's disk is measured. */
  diskCheckMs: 1000,
  /** How often the embedded NATS is probed for a stream that hangs. */
  natsProbeMs: 10_000,
  /** How long each such probe may take. */
  natsProbeTimeoutMs: 4000,
  /** How soon an embedded NATS that has ended is started again. */
  natsRestartMs: 500,
  /** A module's uncaught errors are logged at most this often. */
  repeatedUncaughtMs: 1000,

  // Synced kinds and Events

  /** An Event and its object come by different watches, so the Event may be first by this much. */
  eventHeadStartMs: 10_000,
  /** A grant is made a moment before the copy that names its object, and must not be cleared away in between. */
  openGrantLifeMs: 60_000,
  /** How often a name is looked at again that another host has returned first. */
  otherHostRecheckMs: 60_000,
  /** A status that something in the tenant has changed is put right only after this, so that the two do not race. */
  statusPatienceMs: 5000,
  /** How often an object that only pods on unlent nodes need is looked at again. */
  unlentNeedRecheckMs: 10_000,
  /**
   * How often a copy under a former name is looked at again. A pod's end does not wake the function while other pods
   * name the object.
   */
  formerNameRecheckMs: 60_000,
  /** How often a copy that stays only because a host pod names it is looked at again. */
  namedCopyRecheckMs: 5000,
  /** How soon a changed copy is looked at again that its namespace's key is about to write. */
  dueCopyRecheckMs: 2000,
  /** An API server keeps an Event for an hour. One for a verdict that still holds is made again. */
  verdictEventRenewalMs: 10 * 60_000,
  /** How soon a key is called again if state does not show what it has written. */
  unwatchedRecheckMs: 15_000,

  // Nodes and namespaces

  /** How often a mirror that is to go, and cannot yet, is looked at again. */
  retiringMirrorRecheckMs: 3000,
  /** How long a failed placement steers other pods away from its mirror. */
  avoidMirrorMs: 5 * 60_000,
  /** Whether a control-plane node is lent depends on the other nodes, whose events do not wake it. */
  controlPlaneRecheckMs: 5000,
  /** How often a host namespace that stays for its claims is looked at again. */
  heldNamespaceRecheckMs: 15_000,
  /** The same, for one that is outside the selector or whose claims may not be listed. */
  keptNamespaceRecheckMs: 60_000,

  // Pods

  /**
   * A host pod is made only from a read that is this fresh. A replica that was frozen for longer may be about to start
   * a pod that has since run and gone.
   */
  freshReadMs: 5000,
  /**
   * The pod is polled, because a node's events do not trigger its pods, and a tenant pod's tombstone may expire before
   * the node dies.
   */
  deadNodeRecheckMs: 10_000,
  /** A pod's status says what it waits for once it has been on its node for this long. */
  dependencyPatienceMs: 10_000,
  /** How long a pod with a preset node lets an earlier pod that wants the same host port go first. */
  hostPortPatienceMs: 30_000,
  /** Nothing records when an ephemeral container was added, so it takes a copy of up to this age. */
  recentCopyMs: 5000,
  /** How often the eviction of a DaemonSet's pod from a drained node is looked at again. */
  drainRecheckMs: 15_000,
  /** How often the budgets of a namespace with a pod on an overdue node are looked at again. */
  liftRecheckMs: 60_000,
  /** An API server keeps an Event for an hour, so an older lift of a budget gets none. */
  liftNewsMs: 60 * 60_000,
  /**
   * How long a `DaemonEviction` lasts, which bounds how many a tenant can cause. The lasting record is the replacement
   * pod's status, from which it is emitted again.
   */
  evictionLifeMs: 10 * 60_000,
  /** How soon a pod is looked at again if only a live read has shown it. */
  unseenPodRecheckMs: 15_000,
  /** What was checked as a pod was made, such as its node, is not checked again while it is younger than this. */
  justMadePodMs: 5000,
  /** A pod that is younger than this may be starting, so its status is worth hurrying for. */
  startingPodMs: 10 * 60_000,
  /** How long a refused ephemeral container is shown as waiting, before it is shown as ended. */
  refusedContainerWaitMs: 2000,

  /** `status` and the metrics call a pod stuck once it has failed to start, or to stop, for this long. */
  stuckPodMs: 3 * 60_000,

  // Claims

  /** A pod and its claim come by different watches. After this long on its node, the pod's status says what it lacks. */
  claimPatienceMs: 3000,
  /** How often a claim that stays unbound is looked at again, since its node or its class may have gone. */
  unboundClaimRecheckMs: 15_000,

  // Tokens

  /**
   * token-issue may be deployed separately, and be down or of an older release. After this long the pod is made anyway,
   * and its kubelet reports what is missing.
   */
  longestTokenWaitMs: 2 * 60_000,
  /** A pod that waits for its tokens is looked at this often. The Secret's event triggers its key much sooner. */
  tokenWaitRecheckMs: 15_000,
  /**
   * How often token-issue looks again at the Secret of a pod that has no host pod yet. That pod's deletion does not wake
   * it.
   */
  tokenSecretRecheckMs: 5000,
  /** A failure that is no refusal is told to the pod's owner once it has lasted this long. */
  tokenPatienceMs: 10_000,
  /** How often a pod's ClusterTrustBundles are read again. Nothing watches them, since few clusters serve the kind. */
  trustBundleRefreshMs: 5 * 60_000,

  // Placeholders

  /** A placeholder that has had a node for this long, while its pod was not scheduled, is deleted. */
  placedPlaceholderMs: 60_000,
  /** It is made again after this long, and after twice as long each further time. */
  firstPlaceholderRetryMs: 15_000,
  longestPlaceholderRetryMs: 30 * 60_000,
  /** A placeholder whose pod is bound to another of the host's nodes keeps its quota for the host pod this long. */
  boundPlaceholderMs: 5000,
  /** A placeholder that has made way for a host pod is made again after this long. */
  displacedPlaceholderMs: 3000,
  /** A placeholder that the host has refused is tried again after this long. */
  refusedPlaceholderMs: 10_000,
  /** How long a link may fail to take up or to end a pod's turn, before another link passes the turn on. */
  turnPatienceMs: 10_000,

  // Comparing the times of two sites

  /** How far the tenant's clock may be from that of the host's site. */
  clockSkewMs: 5000,

  // A tenant's quota

  /** How soon quota-share looks again while shares move, and how long it leaves a share alone after a grant. */
  quotaRecheckMs: 1000,
  /** Room that was granted and not taken goes to others after this long. */
  quotaGrantLifeMs: 15_000,
  /** How often a write that waits for room says that it still does. */
  quotaNeedRenewalMs: 30_000,
  /** A need that is not renewed for this long has nobody waiting for it. */
  get quotaNeedLifeMs(): number {
    return 3 * this.quotaNeedRenewalMs;
  },
  /** A pod that has waited this long for its namespace's share says so. */
  quotaPatienceMs: 15_000,

  // The tenant's DNS

  /** How often the name of a tenant's API server is resolved again. */
  apiAddressRefreshMs: 30_000,
  /** A host frees a deleted Service's address only a moment later. After this long, the DNS takes another. */
  dnsAddressPatienceMs: 60_000,
  /** How often a DNS that runs on the control plane, for want of workers, looks for one. */
  dnsPlacementRecheckMs: 30_000,
};

/**
 * podferry's periods, time-outs and patiences, in milliseconds. A timer that must stay in order with another is a
 * getter, and follows that one. Read a timer where it is used, and not as a module loads, since tests shorten them.
 */
export const TIMERS: Readonly<typeof timers> = timers;

export type ShorterTimers = Partial<typeof timers>;

const DEFAULTS = Object.fromEntries(
  Object.entries(Object.getOwnPropertyDescriptors(timers))
    .filter(([, { get }]) => !get)
    .map(([name, { value }]) => [name, value as number]),
);

/** For tests. Gives these timers these values, and every other its default. It changes nothing if it throws. */
export function shortenTimers(shorter: ShorterTimers): void {
  for (const [name, value] of Object.entries(shorter)) {
    if (!Object.hasOwn(timers, name)) throw new Error(unknownWord("timer", name, Object.keys(DEFAULTS)));
    const longest = DEFAULTS[name];
    if (longest === undefined) throw new Error(`${name} follows another timer, so shorten that one`);
    if (!Number.isInteger(value) || value < 1 || value > longest) {
      throw new Error(`${name} must be a whole number from 1 to ${longest}, and is ${JSON.stringify(value)}`);
    }
  }
  Object.assign(timers, DEFAULTS, shorter);
}
