import { expect, test } from "vitest";
import { jsonLine, jsonLines, table } from "./mod.ts";

const HOSTILE = "\x1b[2J\u009b31m\u202e\n";

test("text from a cluster reaches no terminal as a control code, and JSON still means the same", () => {
  const outputs = [jsonLine({ HOSTILE }), jsonLines({ HOSTILE }).join(""), ...table([[HOSTILE, ["red", HOSTILE]]])];
  for (const output of outputs) expect(output).toMatch(/^[ -~]+$/);
  for (const json of outputs.slice(0, 2)) expect(JSON.parse(json)).toEqual({ HOSTILE });
});
