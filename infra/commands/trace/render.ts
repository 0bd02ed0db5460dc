import { type Cell, indented, paint, paragraphs, roughly, table } from "../terminal/mod.ts";
import type { Trace } from "./gather.ts";

export function renderTrace(trace: Trace): string[] {
  const { pod, tenant, link, uid, steps, hops, now, claims, waitingFor, troubles } = trace;
  const stepRows = steps.map(({ time, cluster, side, what }, at): Cell[] => {
    const before = steps[at - 1];
    const took = before ? `+${roughly(Date.parse(time) - Date.parse(before.time))}` : "";
    return [["gray", time], took, [side === "host" ? "cyan" : undefined, cluster], what];
  });
  const hopRows = hops.map(({ name, by, milliseconds }): Cell[] => [name, roughly(milliseconds), ["gray", by]]);
  const waiting = waitingFor ? [paint("yellow", `It waits for: ${waitingFor}`)] : [];
  const addsInformation = (retry: string): boolean => !waitingFor?.endsWith(retry.split(": ").at(-1) ?? retry);
  const conclusions = [...waiting, ...troubles.filter(addsInformation).map((retry) => paint("red", retry))];
  return paragraphs(
    [`${paint("bold", pod)}  ${paint("gray", `${link ? `link ${link}` : `in ${tenant}`}, uid ${uid}`)}`],
    table(stepRows, ["TIME", "AFTER", "CLUSTER", "WHAT HAPPENED"]),
    table(hopRows, ["HOP", "TOOK", "BY"]),
    [paint("bold", "NOW"), ...indented(table(Object.entries(now)))],
    ...claims.map((claim) => [paint("bold", `CLAIM ${claim.name}`), ...indented(table(Object.entries(claim.now)))]),
    conclusions.length > 0 ? conclusions : [paint("green", "Nothing is known to hold it up.")],
  );
}
