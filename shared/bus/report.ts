import * as z from "zod";
import { Notifier } from "../async/mod.ts";
import { TIMERS } from "../policy/mod.ts";
import { clusterLane, relaySubject } from "../protocol/mod.ts";
import { REPORT, type Report, type ReportQuestion } from "../protocol/report.ts";
import type { Bus } from "./bus.ts";
import { parseJson } from "./relay.ts";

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
  await answers.wait(TIMERS.rollCallFirstAnswerMs, signal);
  let heard = 0;
  while (heard < reports.length) {
    heard = reports.length;
    await answers.wait(TIMERS.rollCallNextAnswerMs, signal);
  }
  unsubscribe();
  return reports;
}
