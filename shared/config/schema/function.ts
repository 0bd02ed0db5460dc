import * as z from "zod";
import { isDnsLabel } from "../../k8s/mod.ts";
import type { FunctionConfig } from "../config.ts";
import { functionNameOf } from "../function-name.ts";
import { attempt, dnsLabel, httpUrl, integer, pathFrom, timeout } from "./scalars.ts";

const trigger = z.strictObject({
  side: z.enum(["tenant", "host"]).describe("Whose objects to watch."),
  apiVersion: z
    .string()
    .regex(/^([a-z0-9.-]+\/)?[a-z0-9]+$/, "expected VERSION or GROUP/VERSION, such as v1 or apps/v1")
    .describe("Such as v1 or apps/v1."),
  kind: z
    .string()
    .regex(/^[A-Za-z][A-Za-z0-9-]*$/, "expected a kind, such as Pod")
    .describe("Such as Pod."),
});

/** A variable that is filled from a file often ends in a newline, which no HTTP header can hold. */
const token = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, "expected printable ASCII with no spaces, and not empty");

export function functionSchema(folder: string): z.ZodType<FunctionConfig> {
  return z
    .strictObject({
      name: dnsLabel.optional().describe("Default: the module's folder or file."),
      module: pathFrom(folder).optional().describe("Runs in this process, unless there is a url."),
      url: httpUrl.optional().describe("Where events are posted."),
      token: token.optional().describe("Sent to the url as a bearer token."),
      on: z.array(trigger).min(1).optional().describe("The kinds whose events the function gets."),
      delivery: z.enum(["newest", "every"]).optional().describe("Each object's newest event, or every event."),
      timeout: timeout.optional().describe("How long one invocation may take."),
      concurrency: integer(1).optional().describe("How many keys it handles at once, for each link in a process."),
    })
    .transform(
      attempt(({ name, timeout, ...entry }) => {
        const tunesBuiltIn = name && (timeout ?? entry.concurrency) && !entry.on && !entry.token;
        if (!entry.module && !entry.url && !tunesBuiltIn) {
          throw new Error("a function needs a module or a url; for a built-in, a concurrency or a timeout will do");
        }
        return { ...entry, name: name ?? nameFrom(entry.module), timeoutMs: timeout };
      }),
    );
}

function nameFrom(module: string | undefined): string {
  if (module === undefined) throw new Error("a function with no module needs a name");
  const name = functionNameOf(module);
  if (isDnsLabel(name)) return name;
  throw new Error(`needs a name, since its module's, ${JSON.stringify(name)}, is not a DNS label`);
}
