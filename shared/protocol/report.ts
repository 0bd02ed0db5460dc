// What a running process tells `status` and `trace`. It is asked on a cluster's own lane, which no peer reaches.
import * as z from "zod";
import type { Operation } from "./operations.ts";

const retry = z.object({
  function: z.string(),
  link: z.string().optional(),
  key: z.string(),
  kind: z.enum(["failing", "waiting"]),
  message: z.string(),
  attempts: z.number(),
  since: z.iso.datetime(),
});

export type ReportedRetry = z.infer<typeof retry>;

const report = z.object({
  cluster: z.string(),
  /** `hostname/pid` */
  process: z.string(),
  links: z.array(z.object({ name: z.string(), standing: z.string(), why: z.string().optional() })),
  /** The keys that fail or wait. */
  troubles: z.array(retry),
  /** How many retries did not fit. */
  omitted: z.number(),
  dropped: z.number(),
  /** Why the process cannot use the cluster's kubeconfig or key pair. */
  unusable: z.string().optional(),
  /** Why the process runs an earlier config than the one that it last read. */
  refusedReload: z.string().optional(),
  /** If the question has them too: what each of its workers goes by. A release that tells none differs from every later one. */
  revisions: z.record(z.string(), z.string()).optional(),
});

export type Report = z.infer<typeof report>;

const question = z.object({
  /** Only this key's retries are reported. */
  key: z.string().optional(),
  /** From a replica that compares itself with the others: what each of its own workers goes by. */
  revisions: z.record(z.string(), z.string()).optional(),
});

export type ReportQuestion = z.infer<typeof question>;

export const REPORT: Operation<ReportQuestion, Report> = { name: "report", question, answer: report };
