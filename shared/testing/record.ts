import type { Context, Logger, SyncFunction } from "../sdk/mod.ts";
import type { Effects } from "./harness.ts";

/** The same function, with all that it does written down in `effects`. */
export function recorded(definition: SyncFunction, effects: Effects): SyncFunction {
  const recording = async <T>(write: Effects["writes"][number], done: Promise<T>): Promise<T> => {
    const result = await done;
    effects.writes.push(write);
    return result;
  };
  const watched = (context: Context): Context => {
    const { target } = context;
    return {
      ...context,
      log: loggerInto(effects.logs, {}),
      target: {
        apply: (object) => recording({ verb: "apply", object }, target.apply(object)),
        create: (object) => recording({ verb: "create", object }, target.create(object)),
        dryRun: (object) => target.dryRun(object),
        patch: (object, patch, how) => recording({ verb: "patch", object, patch }, target.patch(object, patch, how)),
        delete: (object, how) => recording({ verb: "delete", object }, target.delete(object, how)),
        isNamespaced: (kind) => target.isNamespaced(kind),
        namespace: (name) => target.namespace(name),
      },
      async emit(object) {
        await context.emit(object);
        effects.emitted.push(object);
      },
      async retract({ apiVersion, kind }, { namespace, name }) {
        await context.retract({ apiVersion, kind }, { namespace, name });
        effects.retracted.push({ apiVersion, kind, ...(namespace && { namespace }), name });
      },
    };
  };
  return {
    ...definition,
    keys: definition.keys?.bind(definition),
    handle: (event, context) => definition.handle(event, watched(context)),
  };
}

export function loggerInto(logs: Effects["logs"], bound: object): Logger {
  const at =
    (level: Effects["logs"][number]["level"]) =>
    (first: object | string, message = ""): void => {
      logs.push({ ...bound, ...(typeof first === "string" ? { message: first } : { ...first, message }), level });
    };
  const child = (fields: object): Logger => loggerInto(logs, { ...bound, ...fields });
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error"), child };
}
