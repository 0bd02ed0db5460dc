import { basename } from "node:path";
import { expect, test } from "vitest";
import committed from "../../podferry.schema.json" with { type: "json" };
import { configJsonSchema } from "../../shared/config/mod.ts";
import { parseArguments } from "./arguments.ts";
import { commandHelp } from "./help.ts";

const modules = import.meta.glob(["./*.ts", "!./main.ts", "!./*.test.ts"], { eager: true });
const commands = Object.entries(modules).flatMap(([file, { default: command }]) =>
  command ? [{ name: basename(file, ".ts"), command }] : [],
);

test.for(commands)("the help of $name has an example that it accepts", ({ name, command }) => {
  const [, args] = RegExp(`Example:\n.*?podferry ${name}([^|>#&\n]*)`).exec(commandHelp(command)) ?? [];
  expect(() => parseArguments(command, args.split(" ").filter(Boolean))).not.toThrow();
});

test('podferry.schema.json is what "podferry schema" prints', () => {
  expect(committed).toEqual(configJsonSchema());
});
