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

export type PodWork = (typeof POD_WORK)[number];
export type WidgetWork = (typeof WIDGET_WORK)[number];
export type Fault = (typeof FAULTS)[number];

/** How many of every twenty schedules play what. The more one plays, the slower it is, and the fewer races it has. */
const SHARES: { share: number; features: Features }[] = [
  { share: 7, features: { links: 1, pods: true, widgets: false } },
  { share: 3, features: { links: 2, pods: true, widgets: false } },
  { share: 5, features: { links: 1, pods: false, widgets: true } },
  { share: 3, features: { links: 2, pods: false, widgets: true } },
  { share: 2, features: { links: 2, pods: true, widgets: true } },
];
const MIX = SHARES.flatMap(({ share, features }) => Array<Features>(share).fill(features));

export interface Action {
  atMs: number;
  does: PodWork | WidgetWork | Fault;
  /** The index of the link that it happens to. */
  link: number;
  /** Which of two: pods, widgets, replicas, or sides of the link. */
  which: number;
  /** For a fault that lasts. */
  forMs: number;
}

export interface Schedule {
  /** Decides every latency, duplicate and failed request. */
  seed: number;
  features: Features;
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
}

export function scheduleOf(seed: number, provocation?: Provocation): Schedule {
  const random = new Random(~seed);
  const features = provocation?.features ?? random.pick(MIX);
  const choices = choicesFor(features, random);
  const longestGapMs = provocation ? random.pick([128, 1024, 8192]) : 16_384;
  const actions = openingFor(features);
  const count = 4 + random.below(10);
  let atMs = 0;
  for (let index = 0; index < count; index++) {
    atMs += Math.round(random.duration(1, longestGapMs));
    actions.push({
      atMs,
      does: provocation?.actions[index % provocation.actions.length] ?? random.pick(choices),
      link: random.below(features.links),
      which: Number(random.chance(0.3)),
      forMs: Math.round(random.duration(256, 65_536)),
    });
  }
  const turbulence = provocation ? 0.2 : random.pick([0.01, 0.05, 0.2]);
  return { seed, features, turbulence, loss: random.pick([0, 0.2, 0.8]), actions };
}

/** Races need a few kinds of action again and again, so each schedule draws from its own few. */
function choicesFor({ pods, widgets }: Features, random: Random): Action["does"][] {
  const some = <T>(all: readonly T[], count: number): T[] => Array.from({ length: count }, () => random.pick(all));
  const work = [...(pods ? POD_WORK : []), ...(widgets ? WIDGET_WORK : [])];
  return [...some(work, 5), ...some(FAULTS, 3)];
}

/** All tenants begin with objects of the same names. */
function openingFor({ links, pods, widgets }: Features): Action[] {
  const actions: Action[] = [];
  for (let link = 0; link < links; link++) {
    if (pods) actions.push({ atMs: 0, does: "create pod", link, which: 0, forMs: 0 });
    if (widgets) actions.push({ atMs: 0, does: "create widget", link, which: 0, forMs: 0 });
  }
  return actions;
}
