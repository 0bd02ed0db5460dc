import * as z from "zod";
import { Notifier } from "../async/mod.ts";
import { clusterLane, relaySubject } from "../protocol/mod.ts";
import { REPORT, type Report, type ReportQuestion } from "../protocol/report.ts";
import type { Bus } from "./bus.ts";
import { parseJson } from "./relay.ts";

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
  const inbox = bus.newInbox();
  const answers = new Notifier();
  const unsubscribe = bus.subscribe(inbox, (message) => {
    const { data } = z.object({ answer: REPORT.answer }).safeParse(parseJson(message));
    if (data) reports.push(data.answer);
    answers.send();
  });
  bus.publish(relaySubject(clusterLane(cluster), REPORT.name), JSON.stringify(asked), { reply: inbox });
  await answers.wait(FIRST_ANSWER_MS, signal);
  let heard = 0;
  while (heard < reports.length) {
    heard = reports.length;
    await answers.wait(NEXT_ANSWER_MS, signal);
  }
  unsubscribe();
  return reports;
}
