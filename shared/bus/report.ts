// What a running process tells `status` and `trace`. It is asked on a cluster's own lane, which no peer reaches.
import * as z from "zod";
import { Pulse } from "../async/mod.ts";
import type { Bus } from "./bus.ts";
import { type Operation, parseJson } from "./relay.ts";
import { clusterLane, relaySubject } from "./subjects.ts";

const trouble = z.object({
  function: z.string(),
  link: z.string().optional(),
  key: z.string(),
  kind: z.enum(["failing", "waiting"]),
  message: z.string(),
  attempts: z.number(),
  since: z.iso.datetime(),
});
export type ReportedTrouble = z.infer<typeof trouble>;

const report = z.object({
  cluster: z.string(),
  /** `hostname/pid` */
  process: z.string(),
  links: z.array(z.object({ name: z.string(), standing: z.string(), why: z.string().optional() })),
  troubles: z.array(trouble),
  /** The troubles that did not fit. */
  omitted: z.number(),
  dropped: z.number(),
  /** Why the process cannot use the cluster's kubeconfig or key pair. */
  unusable: z.string().optional(),
  /** Why the process runs an earlier config than the one that it last read. */
  refusedReload: z.string().optional(),
  /** In a roll call: what each of its workers goes by. A release that tells none differs from every later one. */
  revisions: z.record(z.string(), z.string()).optional(),
});
export type Report = z.infer<typeof report>;

const question = z.object({
  /** Only this key's troubles are told. */
  key: z.string().optional(),
  /** From a replica that calls the roll: what each of its own workers goes by. */
  revisions: z.record(z.string(), z.string()).optional(),
});
export type ReportQuestion = z.infer<typeof question>;

export const REPORT: Operation<ReportQuestion, Report> = { name: "report", question, answer: report };

const FIRST_ANSWER_MS = 2500;
/** Nobody knows how many processes there are, so the roll call ends after this much silence. */
const NEXT_ANSWER_MS = 400;

/** Asks every process that serves the cluster. */
export async function collectReports(
  bus: Bus,
  cluster: string,
  signal: AbortSignal,
  asked: ReportQuestion = {},
): Promise<Report[]> {
  const reports: Report[] = [];
  const [inbox, answers] = [bus.newInbox(), new Pulse()];
  const unsubscribe = bus.subscribe(inbox, (message) => {
    const { data } = z.object({ answer: report }).safeParse(parseJson(message));
    if (data) reports.push(data.answer);
    answers.send();
  });
  bus.publish(relaySubject(clusterLane(cluster), REPORT.name), JSON.stringify(asked), { reply: inbox });
  await answers.wait(FIRST_ANSWER_MS, signal);
  for (let heard = 0; heard < reports.length; await answers.wait(NEXT_ANSWER_MS, signal)) heard = reports.length;
  unsubscribe();
  return reports;
}
