// A link's view of a host node → its mirror in the tenant.

import {
  defineFunction,
  isFinished,
  isReady,
  LABEL,
  type LinkContext,
  NODE,
  type Node,
  type Outcome,
  POD,
  type Pod,
} from "podferry";
import { isDaemonSetPod, mergePatch, type Resources } from "podferry/k8s";
import {
  ANNOTATION,
  isMirrorOf,
  MIRROR_REFUSALS,
  mirrorName,
  NODE_VIEW,
  type NodeView,
  nodeNamedBy,
  TAINT,
  TIMERS,
} from "podferry/policy";
import { cordoned, followingView, newMirror } from "./mirror.ts";
import { avoidForMs, PLACEMENT_FAILED } from "./placement.ts";
import { mirrorStatus } from "./status.ts";

export default defineFunction({
  on: [
    { side: "host", ...NODE_VIEW, keys: ({ subject }, link) => [mirrorName(link, subject)] },
    { side: "tenant", ...NODE },
    { side: "tenant", ...MIRROR_REFUSALS },
  ],
  writes: "tenant",
  uses: [
    { ...NODE, verbs: ["list", "create", "patch", "delete"] },
    { ...NODE, subresource: "status", verbs: ["patch"] },
    { ...POD, verbs: ["list"] },
    { side: "host", ...NODE, verbs: ["get"] },
  ],
  perLink: true,

  async handle(_event, context) {
    const { key: name, link, tenant, host } = context;
    const { state, object: mirror } = await tenant.get(NODE, { name });
    if (state === "unknown") return;
    const node = nodeNamedBy(link, name);
    const view = node ? (await host.get(NODE_VIEW, { name: node })).object : undefined;

    if (!view?.lent) return mirror && isMirrorOf(link, mirror) ? retire(mirror, context) : undefined;
    if (!mirror) return create(view, context);
    if (!isMirrorOf(link, mirror)) {
      throw new Error(
        `${link.tenant} already has a node called ${name}, so ${link.host}'s is not mirrored; ` +
          `set the link's nodes.name, for example to "{host}-{node}"`,
      );
    }
    return update(mirror, view, context);
  },
});

async function create(view: NodeView, { key, link, tenant, target, now, log }: LinkContext): Promise<void> {
  const ownNodes = { from: "live", labelSelector: `!${LABEL.host}`, where: isReady } as const;
  const optIn = link.nodes.taints === undefined && (await tenant.list(NODE, ownNodes)).length > 0;
  const mirror = followingView(newMirror(key, optIn), view, link);
  await target.create({ ...mirror, status: mirrorStatus(mirror, view, link, now) });
  if (!optIn) return log.info(`mirrored ${link.host}'s node ${view.metadata.name}`);
  log.info(
    `mirrored ${link.host}'s node ${view.metadata.name} with the taint ${TAINT.optIn}, since ${link.tenant} has nodes ` +
      `of its own: tolerate that taint in the pods that may run there, or set the link's nodes.taints to []`,
  );
}

async function update(mirror: Node, view: NodeView, context: LinkContext): Promise<Outcome> {
  const { object: refusals } = await context.tenant.get(MIRROR_REFUSALS, { name: context.key });
  const current = await writeStatus(mirror, view, context, refusals?.requests);
  const againInMs = avoidForMs(refusals, context.now);
  await write(current, followingView(current, view, context.link, againInMs > 0 ? [PLACEMENT_FAILED] : []), context);
  return againInMs > 0 ? { againInMs } : undefined;
}

/** A mirror whose node is deleted goes at once. One that is merely no longer lent waits for its pods. */
async function retire(mirror: Node, context: LinkContext): Promise<Outcome> {
  const { link, tenant, host, target } = context;
  const { name, annotations } = mirror.metadata;
  const node = { name: annotations?.[ANNOTATION.node] ?? nodeNamedBy(link, name) ?? name };
  const renamed = mirrorName(link, node.name) !== name;
  const view = (await host.get(NODE_VIEW, node)).object;
  // It has come since the caller looked, and its event wakes this key again.
  if (view?.lent && !renamed) return undefined;
  if (!view) {
    if (!(await host.get(NODE, node, { from: "live" })).object) return target.delete(mirror);
    if (!renamed) return { waitingFor: `${link.host}'s view of its node ${node.name}` };
  }

  const current = view ? await writeStatus(mirror, view, context) : mirror;
  await write(current, cordoned(current), context);
  const holdsIt = (pod: Pod): boolean => !isDaemonSetPod(pod) && !isFinished(pod);
  const pods = await tenant.list(POD, { fieldSelector: `spec.nodeName=${name}`, where: holdsIt });
  // The host tells all of a node that it lends, and only the name of any other.
  const stillLent = async (): Promise<boolean> =>
    Boolean((await host.get(NODE, node, { from: "live" })).object?.status);
  if (pods.length > 0 || (!renamed && (await stillLent()))) return { againInMs: TIMERS.retiringMirrorRecheckMs };
  return target.delete(mirror);
}

async function writeStatus(
  mirror: Node,
  view: NodeView,
  { link, target, now }: LinkContext,
  refused?: Resources,
): Promise<Node> {
  const status = mergePatch(mirror.status, mirrorStatus(mirror, view, link, now, refused));
  return status ? target.patch(mirror, { status }, { subresource: "status" }) : mirror;
}

async function write(mirror: Node, wanted: Node, { target }: LinkContext): Promise<void> {
  const patch = mergePatch(mirror, wanted);
  if (patch) await target.patch(mirror, patch);
}
