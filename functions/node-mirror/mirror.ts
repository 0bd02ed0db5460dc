import { LABEL, type Link, NODE, type Node } from "podferry";
import { HOSTNAME, type Labels, pickEntries, type Taint } from "podferry/k8s";
import {
  ANNOTATION,
  addedLabels,
  isExtendedResource,
  isMirroredLabel,
  lastWritten,
  METRICS_PATH,
  type NodeView,
  overlay,
  shortened,
  TAINT,
  writtenNames,
} from "podferry/policy";

/** All mirrors share one address, so each tells metrics-server a path of its own. */
const OUR_ANNOTATIONS = [ANNOTATION.providerId, ANNOTATION.addresses, METRICS_PATH];

export function newMirror(name: string, optIn: boolean): Node {
  if (!optIn) return { ...NODE, metadata: { name } };
  const annotations = { [ANNOTATION.written]: JSON.stringify({ optIn }) };
  return { ...NODE, metadata: { name, annotations }, spec: { taints: [{ key: TAINT.optIn, effect: "NoSchedule" }] } };
}

/**
 * The mirror with the labels, annotations and taints that come from the host brought up to date, and with any
 * `temporary` taints. Whatever the tenant has put on it stays.
 */
export function followingView(mirror: Node, view: NodeView, link: Link, temporary: Taint[] = []): Node {
  const { lent } = view;
  if (!lent) return mirror;
  const before = lastWritten(mirror);
  const labels = labelsFor(mirror.metadata.name, view, link);
  const taints = [
    ...new Map([...(link.nodes.taints ?? []), ...temporary, ...lent.taints].map((each) => [idOf(each), each])).values(),
  ];
  // The opt-in taint is given once, so the tenant may take it off. It goes when the link names its own taints.
  const optIn = before.optIn === true && link.nodes.taints === undefined;
  const gone = [
    ...writtenNames(before, "taints"),
    idOf({ key: TAINT.hostLost, effect: "NoSchedule" }),
    ...(before.optIn && !optIn ? [idOf({ key: TAINT.optIn, effect: "NoSchedule" })] : []),
  ];
  const cordonedByTenant = Boolean(mirror.spec?.unschedulable) && !before.cordon;
  const written = {
    labels: Object.keys(labels).sort(),
    taints: taints.map(idOf),
    conditions: view.status.conditions?.map(({ type }) => type),
    resources: Object.keys(view.status.capacity ?? {})
      .filter(isExtendedResource)
      .sort(),
    cordon: (lent.cordoned && !cordonedByTenant) || undefined,
    optIn: optIn || undefined,
  };
  const annotations = {
    [ANNOTATION.peerId]: link.ids.host,
    [ANNOTATION.node]: view.metadata.name,
    [ANNOTATION.nodeUid]: lent.uid,
    ...(lent.providerId && { [ANNOTATION.providerId]: lent.providerId }),
    ...(link.kubelet && {
      [METRICS_PATH]: `/nodes/${mirror.metadata.name}/metrics/resource`,
      [ANNOTATION.addresses]: JSON.stringify(view.status.addresses ?? []),
    }),
    [ANNOTATION.written]: JSON.stringify(written),
  };
  return {
    ...mirror,
    metadata: {
      ...mirror.metadata,
      labels: overlay(mirror.metadata.labels, writtenNames(before, "labels"), labels),
      annotations: overlay(mirror.metadata.annotations, OUR_ANNOTATIONS, annotations),
    },
    spec: {
      ...mirror.spec,
      taints: mergeTaints(mirror.spec?.taints ?? [], gone, taints),
      unschedulable: lent.cordoned || cordonedByTenant || undefined,
    },
  };
}

/** The mirror closed to new pods, in a way that is undone if its node is lent again. */
export function cordoned(mirror: Node): Node {
  if (mirror.spec?.unschedulable) return mirror;
  const written = JSON.stringify({ ...lastWritten(mirror), cordon: true });
  const annotations = { ...mirror.metadata.annotations, [ANNOTATION.written]: written };
  return { ...mirror, metadata: { ...mirror.metadata, annotations }, spec: { ...mirror.spec, unschedulable: true } };
}

function labelsFor(name: string, { metadata, lent }: NodeView, link: Link): Labels {
  return {
    // The labels are filtered again, because the host's side may run a release that drops fewer of them.
    ...pickEntries(lent?.labels, isMirroredLabel),
    ...(name !== metadata.name && { [HOSTNAME]: shortened(name, 63) }),
    ...addedLabels(link),
    [LABEL.hostname]: lent?.labels[HOSTNAME] ?? shortened(metadata.name, 63),
  };
}

/** Each taint keeps its position in the list, so that a mere difference in order causes no write. */
function mergeTaints(current: Taint[], gone: string[], wanted: Taint[]): Taint[] {
  const kept = current.flatMap((taint) => {
    const ours = wanted.find((each) => idOf(each) === idOf(taint));
    if (ours) return [{ timeAdded: taint.timeAdded, ...ours }];
    return gone.includes(idOf(taint)) ? [] : [taint];
  });
  return [...kept, ...wanted.filter((each) => !current.some((taint) => idOf(taint) === idOf(each)))];
}

function idOf({ key, effect }: Taint): string {
  return `${key}:${effect}`;
}
