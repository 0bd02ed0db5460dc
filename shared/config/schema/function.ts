import * as z from "zod";
import { isDnsLabel } from "../../k8s/mod.ts";
import type { FunctionConfig } from "../config.ts";
import { functionNameOf } from "../function-name.ts";
import { apiVersion, attempt, dnsLabel, httpUrl, integer, kindName, pathFrom, timeout } from "./scalars.ts";

const trigger = z.strictObject({
  side: z.enum(["tenant", "host"]).describe("Whose objects to watch."),
  apiVersion,
  kind: kindName,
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
      links: z
        .array(
          z.string().regex(/^([a-z0-9*-]+:[a-z0-9*-]+|\*)$/, "expected TENANT:HOST with * for any text, such as dev:*"),
        )
        .optional()
        .describe("The links that it runs for, with * for any text. Default: all."),
      delivery: z.enum(["newest", "every"]).optional().describe("Each object's newest event, or every event."),
      timeout: timeout.optional().describe("How long one invocation may take."),
      concurrency: integer(1).optional().describe("How many keys it handles at once, for each link in a process."),
    })
    .transform(
      attempt(({ name, timeout, ...entry }) => {
        const tunesBuiltIn = name && (timeout ?? entry.concurrency ?? entry.links) && !entry.on && !entry.token;
        if (!entry.module && !entry.url && !tunesBuiltIn) {
          throw new Error(
            "a function needs a module or a url; for a built-in, a concurrency, a timeout or links will do",
          );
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
