import { Random } from "./random.ts";
import type { Features } from "./setting.ts";

/** What people and clusters do. A name that occurs twice is twice as likely. */
const POD_WORK = [
  "create pod",
  "create pod",
  "delete pod",
  "force-delete pod",
  "replace pod",
  "replace pod",
  "relabel pod",
  "restart container",
  "restart container",
  "finish host pod",
  "evict host pod",
  "force-delete host pod",
  "relabel node",
  "change config",
] as const;

const WIDGET_WORK = [
  "create widget",
  "change widget",
  "change widget",
  "reset widget",
  "relabel widget",
  "replace widget",
  "replace widget",
  "delete widget",
  "delete copy",
  "report status",
] as const;

const CLAIM_WORK = [
  "use claim",
  "use claim on a preset node",
  "use claim of a Retain class",
  "delete claim's pod",
  "delete claim",
  "delete pod and claim",
  "delete pod and claim",
  "replace claim",
  "replace claim on a preset node",
  "retain stand-in",
  "retain stand-in as its claim goes",
  "retain stand-in as its claim goes",
  "stop retaining stand-in",
  "rebind stand-in",
  "rebind stand-in",
  "delete stand-in",
  "delete stand-in, pod and claim",
  "delete host claim",
  "expand claim",
  "expand claim",
  "clone claim",
] as const;

const SERVICE_WORK = [
  "set service",
  "set service",
  "set many services",
  "delete service",
  "delete service's copy",
  "edit service's copy",
] as const;

const FAULTS = [
  "crash before a write",
  "crash after a write",
  "crash replica",
  "freeze replica",
  "erase state",
  "expire tombstones",
  "stall watches",
  "lose watches",
  "replace bridge",
] as const;

/** One of the watches for a pod, its claim and its stand-in may be far behind, and a create may outlast a volume's life. */
const CLAIM_FAULTS = [
  "freeze before a write",
  "freeze before a write",
  "stall the claims' watch",
  "stall the claims' watch",
  "stall the volumes' watch",
] as const;

export type PodWork = (typeof POD_WORK)[number];
export type WidgetWork = (typeof WIDGET_WORK)[number];
export type ClaimWork = (typeof CLAIM_WORK)[number];
export type ServiceWork = (typeof SERVICE_WORK)[number];
export type Fault = (typeof FAULTS)[number] | (typeof CLAIM_FAULTS)[number];

/** How many of every twenty-five schedules play what. The more one plays, the slower it is, and the fewer races it has. */
const SHARES: { share: number; features: Features }[] = [
  { share: 7, features: { links: 1, pods: true, widgets: false } },
  { share: 3, features: { links: 2, pods: true, widgets: false } },
  { share: 5, features: { links: 1, pods: false, widgets: true } },
  { share: 3, features: { links: 2, pods: false, widgets: true } },
  { share: 2, features: { links: 2, pods: true, widgets: true } },
  { share: 4, features: { links: 1, pods: false, widgets: false, claims: true } },
  { share: 1, features: { links: 2, pods: false, widgets: false, claims: true } },
];
const MIX = SHARES.flatMap(({ share, features }) => Array<Features>(share).fill(features));

/** Every tenth seed plays one of these instead. */
const WITH_SERVICES: Features[] = [
  { links: 1, pods: true, widgets: false, services: "for pods" },
  { links: 1, pods: true, widgets: false, services: "all" },
  { links: 2, pods: true, widgets: false, services: "for pods" },
];

export interface Action {
  atMs: number;
  does: PodWork | WidgetWork | ClaimWork | ServiceWork | Fault;
  /** The index of the link that it happens to. */
  link: number;
  /** Which of two: pods, widgets, claims, replicas, or sides of the link. */
  which: number;
  /** For a fault that lasts. */
  forMs: number;
}

export interface Schedule {
  /** Decides every latency, duplicate and failed request. */
  seed: number;
  features: Features;
  /** How long the opening has before the turbulence begins. */
  calmMs?: number;
  /** The share of messages that are held up for long. Duplicates and failed requests rise with it. */
  turbulence: number;
  /** The share of the messages that would wake a waiting pod, and are lost. */
  loss: number;
  actions: Action[];
}

/** Schedules that call on one guard: they have just these actions, in turn and in the worst turbulence. */
export interface Provocation {
  features: Features;
  actions: Action["does"][];
  /** In place of the worst, for a race in which much must get done during one fault. */
  turbulence?: number;
}

export function scheduleOf(seed: number, provocation?: Provocation): Schedule {
  const random = new Random(~seed);
  const features = provocation?.features ?? random.pick(seed % 10 === 0 ? WITH_SERVICES : MIX);
  const choices = choicesFor(features, random);
  const longestGapMs = provocation ? random.pick([128, 1024, 8192]) : 16_384;
  const actions = openingFor(features);
  const count = 4 + random.below(10);
  const { calmMs, shortestGapMs } = paceFor(features, random);
  let atMs = calmMs;
  for (let index = 0; index < count; index++) {
    atMs += Math.round(random.duration(shortestGapMs, longestGapMs));
    actions.push({
      atMs,
      does: provocation?.actions[index % provocation.actions.length] ?? random.pick(choices),
      link: random.below(features.links),
      which: Number(random.chance(0.3)),
      forMs: Math.round(random.duration(256, 65_536)),
    });
  }
  const turbulence = provocation ? (provocation.turbulence ?? 0.2) : random.pick([0.01, 0.05, 0.2]);
  return { seed, features, calmMs, turbulence, loss: random.pick([0, 0.2, 0.8]), actions };
}

/**
 * In turbulence a claim takes half a minute to be used, and few actions would meet a volume with data. So the first
 * claim mostly gets part or all of its way in calm, and some schedules leave the later ones time.
 */
function paceFor({ claims }: Features, random: Random): { calmMs: number; shortestGapMs: number } {
  if (!claims) return { calmMs: 0, shortestGapMs: 1 };
  const calmMs = random.pick([0, Math.round(random.duration(128, 4096)), 8000, 8000]);
  return { calmMs, shortestGapMs: random.pick([1, 32, 1024]) };
}

/** Races need a few kinds of action again and again, so each schedule draws from its own few. */
function choicesFor({ pods, widgets, claims, services }: Features, random: Random): Action["does"][] {
  const some = <T>(all: readonly T[], count: number): T[] => Array.from({ length: count }, () => random.pick(all));
  const work = [...(pods ? POD_WORK : []), ...(widgets ? WIDGET_WORK : []), ...(claims ? CLAIM_WORK : [])];
  const faults = [...FAULTS, ...(claims ? CLAIM_FAULTS : [])];
  if (services) return [...some(SERVICE_WORK, 5), ...some(work, 2), ...some(faults, 3)];
  return [...some(work, 5), ...some(faults, 3)];
}

/** All tenants begin with objects of the same names. */
function openingFor({ links, pods, widgets, claims, services }: Features): Action[] {
  const actions: Action[] = [];
  for (let link = 0; link < links; link++) {
    if (services) actions.push({ atMs: 0, does: "set service", link, which: 0, forMs: 0 });
    if (pods) actions.push({ atMs: 0, does: "create pod", link, which: 0, forMs: 0 });
    if (widgets) actions.push({ atMs: 0, does: "create widget", link, which: 0, forMs: 0 });
    if (claims) actions.push({ atMs: 0, does: "use claim", link, which: 0, forMs: 0 });
  }
  return actions;
}
