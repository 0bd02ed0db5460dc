import type { Config } from "../../../shared/config/mod.ts";
import { messageOf } from "../../../shared/diagnostics/mod.ts";
import { type RefusedLink, readLinks, Scope } from "../inspect/mod.ts";
import { remark } from "../terminal/mod.ts";
import { clearStreams } from "./clear-streams.ts";
import { connectToServed } from "./served-tenant.ts";
import { type DownOptions, takeDown } from "./take-down.ts";

/** A link that cannot be cleared keeps no other from it. */
export async function takeDownAll(file: Config, options: DownOptions): Promise<void> {
  const { config, refused, failure } = await readLinks(file, options.cluster);
  if (failure) throw new Error(`${failure}\nNothing was changed. To clear one link, name it with --link.`);
  const scope = new Scope(config, { cluster: options.cluster });
  const { links, clusters } = scope;
  const clearings = new Map<string, () => Promise<void>>();
  for (const { name, tenant, host } of links) {
    const cluster = [tenant, host].filter((each) => clusters.includes(each));
    clearings.set(name, () => takeDown(config, { tenant, host }, { ...options, cluster }));
  }
  const home = config.linksFrom?.cluster ?? "";
  for (const link of clusters.includes(home) ? refused : []) {
    const cluster = options.cluster && [home];
    clearings.set(`${link.tenant.name}:${home}`, () => takeDownRefused(config, link, { ...options, cluster }));
  }
  if (clearings.size === 0)
    return remark("The config has no links. For one that it had before, give --link TENANT:HOST.");
  const failed: string[] = [];
  for (const [name, clearing] of clearings) {
    if (options.signal.aborted) throw new Error("interrupted; run it again to remove the rest");
    remark(`${name}:`);
    await clearing().catch((error) => {
      failed.push(name);
      for (const line of messageOf(error).split("\n")) remark(line);
    });
  }
  const cleared = [...clearings.keys()].filter((name) => !failed.includes(name));
  await clearStreams(scope, cleared, options.yes ?? false);
  if (failed.length > 0) throw new Error(`it failed for ${failed.join(", ")}; it is safe to try again`);
}

/** Such a Link may be a second name for another link's tenant, whose mirrors must stay. */
export async function takeDownRefused(
  config: Config,
  { object, tenant }: RefusedLink,
  options: DownOptions,
): Promise<void> {
  const names = { tenant: tenant.name, host: config.linksFrom?.cluster ?? "" };
  let { cluster = Object.values(names) } = options;
  try {
    if (cluster.includes(tenant.name)) (await connectToServed(object, tenant)).close();
  } catch (error) {
    remark(`The tenant of the Link ${tenant.name} is left alone: ${messageOf(error)}`);
    cluster = cluster.filter((name) => name !== tenant.name);
  }
  return takeDown({ ...config, clusters: { ...config.clusters, [tenant.name]: tenant } }, names, {
    ...options,
    cluster,
  });
}
