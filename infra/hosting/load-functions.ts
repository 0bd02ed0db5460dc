import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { functionNameOf } from "../../shared/config/function-name.ts";
import type { Config, FunctionConfig } from "../../shared/config/mod.ts";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import { unknownWord } from "../../shared/diagnostics/spelling.ts";
import { digest } from "../../shared/protocol/mod.ts";
import { type NamedFunction, runsPerLink } from "../../shared/routing/mod.ts";
import type { SyncFunction, Trigger } from "../../shared/sdk/mod.ts";
import { BUILT_INS } from "./built-ins.ts";
import { configureFunction } from "./configure-function.ts";
import { type Endpoint, postEvents } from "./http/post-events.ts";

export interface LoadedFunction extends NamedFunction {
  /** The file that defines it. */
  module?: string;
  /** A module's definition without the limits that protect the other functions of its process. */
  uncontained?: SyncFunction;
  /** Set where `handle` posts the event elsewhere, and so acts outside its context. It changes with the URL and token. */
  endpoint?: string;
}

/** The functions that a config runs: the built-ins and its own. One with a `url` is called there. */
export async function loadFunctions(config: Config): Promise<LoadedFunction[]> {
  const builtIns = Object.keys(BUILT_INS).filter((name) => !config.functions.some((entry) => entry.name === name));
  const linkTriggers = (): Trigger[] =>
    functions
      .filter(({ name, definition }) => !isBuiltIn(name) && runsPerLink(definition))
      .flatMap(({ definition }) => definition.on);
  const functions: LoadedFunction[] = await Promise.all(
    [...builtIns.map((name): FunctionConfig => ({ name })), ...config.functions].map(async (entry) => {
      const fn = await loadEntry(entry, config);
      return entry.url && !fn.endpoint ? calledAt(fn, entry, entry.module ? linkTriggers : undefined) : fn;
    }),
  );
  return functions;
}

/**
 * One function for a command: a built-in's name, a name in the config or under `functions/`, or a module's path. It
 * runs in this process even if it has a `url`, unless that is all it has.
 */
export async function loadFunction(nameOrPath: string, config: Config | undefined): Promise<LoadedFunction> {
  const entries = config?.functions ?? [];
  const module = moduleAt(nameOrPath);
  const named = entries.find(({ name }) => name === nameOrPath);
  if (named || isBuiltIn(nameOrPath)) return loadEntry(named ?? { name: nameOrPath }, config);
  const entry = entries.find((each) => each.module === module);
  if (entry) return loadEntry(entry, config);
  if (/[./\\]/.test(nameOrPath) || statSync(module, { throwIfNoEntry: false })?.isFile()) {
    const words = functionNameOf(module)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? ["function"];
    return loadModule(module, { name: words.join("-") });
  }
  const known = new Set([...Object.keys(BUILT_INS), ...entries.map(({ name }) => name)]);
  throw new UsageError(`${unknownWord("function", nameOrPath, [...known])} (a module is given by its path)`);
}

/** A folder stands for its `mod.ts`, and a name for the module that `podferry new` writes under it. */
function moduleAt(nameOrPath: string): string {
  const path = resolve(nameOrPath);
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return path;
  return [join(path, "mod.ts"), resolve("functions", nameOrPath, "mod.ts")].find(existsSync) ?? path;
}

function isBuiltIn(name: string): boolean {
  return Object.hasOwn(BUILT_INS, name);
}

async function loadEntry(entry: FunctionConfig, config: Config | undefined): Promise<LoadedFunction> {
  const { name, module, on, delivery } = entry;
  const refuse = (problem: string): never => {
    throw new UsageError(`${config?.file ?? "the config"}: the function ${name} ${problem}`);
  };
  if (isBuiltIn(name)) {
    if (module || on || delivery) refuse("is built in, and takes no module, on or delivery: give yours another name");
    return configureFunction(BUILT_INS[name] as SyncFunction, programVersion(), entry);
  }
  if (module) return loadModule(module, entry);
  if (on) return calledAt(configureFunction({ on, handle() {} }, "", entry), entry);
  const lacks = entry.url ? '"on" or a module' : "a module or a url";
  return refuse(`needs ${lacks}, unless it is built in: ${unknownWord("built-in", name, Object.keys(BUILT_INS))}`);
}

async function loadModule(module: string, entry: FunctionConfig): Promise<LoadedFunction> {
  const { checkDefinition, contain, importModule } = await import("./modules/mod.ts");
  const { exports, version } = await importModule(module);
  const fn = configureFunction(checkDefinition(exports.default, module), version, entry);
  return { ...fn, module, uncontained: fn.definition, definition: contain(fn.definition) };
}

function calledAt(
  fn: LoadedFunction,
  { url = "", token }: FunctionConfig,
  linkTriggers?: Endpoint["linkTriggers"],
): LoadedFunction {
  const { name, definition, timeoutMs, concurrency } = fn;
  const keys = isBuiltIn(name) ? definition.keys : undefined;
  const handle = postEvents({ url, token, timeoutMs, concurrency, linkTriggers, keys });
  return {
    ...fn,
    definition: { ...definition, handle },
    version: digest(`${fn.version} ${url}`, 16),
    endpoint: digest(`${url} ${token}`, 16),
  };
}

let ownDigest: string | undefined;

function programVersion(): string {
  ownDigest ??= digest(readFileSync(fileURLToPath(import.meta.url), "latin1"), 16);
  return ownDigest;
}
