import { expect, test } from "vitest";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import accounts from "./accounts.ts";
import { parseArguments } from "./arguments.ts";
import type { Command } from "./command.ts";
import down from "./down.ts";
import rbac from "./rbac.ts";

const COMMANDS = { accounts, down, rbac } as Record<string, unknown> as Record<string, Command>;

test.for([
  ["down --link dev", 'not "dev"'],
  ["down --link dev:east,a=b", "TENANT:HOST"],
  ["down --link ml:east", 'unknown cluster "ml"'],
  ["down --link dev:east --cluster west", '"west" is neither dev nor east'],
  ["rbac", "dev, east"],
  ["rbac --cluster eats", "east"],
  ["rbac --cluster dev --function pod-forward", "runs on a host"],
  ["rbac --cluster east --function pod-froward", "pod-forward"],
  ["rbac --cluster east --namespace Ops", "DNS label"],
  ["accounts --site hub", "NAME=CLUSTER"],
  ["accounts --site hub=west", '"west"'],
  ["accounts --site a=dev --site b=dev", "given twice"],
  ["accounts --site dev=east", "another name"],
] as const)("podferry %s is refused", async ([line, cause]) => {
  const [name = "", ...args] = `${line} --tenant dev --host east`.split(" ");
  const command = COMMANDS[name] as Command;
  const running = command.run({ ...parseArguments(command, args), signal: new AbortController().signal });
  await expect(running).rejects.toThrow(UsageError);
  await expect(running).rejects.toThrow(cause);
});
