import { once } from "node:events";
import { messageOf, UsageError } from "../../shared/model/errors.ts";
import { deployExample, Lab, placements, placementTable, startDemo, tour } from "../lab/mod.ts";
import { lastLines } from "../programs/mod.ts";
import { defineCommand } from "./command.ts";

const MAX_HOSTS = 8;
const SERVERS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "nats-server"] as const;

export default defineCommand({
  summary: "Run real local clusters, with podferry between them",
  usage: "podferry lab [--once] [--hosts N]",
  example: "podferry lab --hosts 2",
  options: {
    once: { type: "boolean", help: "Exit as soon as the example is Ready" },
    hosts: { type: "string", value: "N", default: "1", help: `The number of host clusters, up to ${MAX_HOSTS}` },
  },

  async run({ flags, signal }) {
    const hostCount = parseHostCount(flags.hosts);
    const lab = new Lab({ progress: console.error, signal });
    try {
      await show(lab, hostCount, flags.once ?? false);
    } catch (error) {
      if (!signal.aborted) throw error;
      if (flags.once) throw new Error("interrupted before the example was Ready");
    } finally {
      await lab.close();
      console.error("The lab is removed.");
    }
  },
});

function parseHostCount(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_HOSTS) return Number(text);
  throw new UsageError(`--hosts must be a whole number from 1 to ${MAX_HOSTS}, not "${text}"`);
}

async function show(lab: Lab, hostCount: number, exitWhenReady: boolean): Promise<void> {
  // Installed here, nats-server too, because here the progress is seen.
  for (const name of SERVERS) await lab.program(name);
  const kubectl = exitWhenReady ? undefined : await lab.program("kubectl");

  const hosts = hostCount === 1 ? "a host" : `${hostCount} hosts`;
  console.error(`Starting real control planes for a tenant and ${hosts}. The nodes are simulated: no container runs.`);
  const demo = await startDemo(lab, hostCount);

  console.error("Starting podferry, and submitting a DaemonSet and a Deployment to the tenant.");
  const args = [...process.argv.slice(1, 2), "up", "--config", demo.config];
  const podferry = lab.server({ name: "podferry", command: process.execPath, args });
  await podferry.start();
  try {
    await deployExample(demo, lab.signal).catch((error) => {
      lab.signal.throwIfAborted();
      throw new Error(`${messageOf(error)}. podferry's log ends:\n${lastLines(podferry.log(), 15)}`);
    });
    console.log(`\nThe example is Ready.\n\n${placementTable(await placements(demo))}\n`);
    if (!kubectl) return;

    console.log(`${tour(demo, { kubectl, log: podferry.logFile })}\n`);
    console.error("Ctrl-C stops the lab and removes its files.");
    if (!lab.signal.aborted) await once(lab.signal, "abort");
    throw lab.signal.reason;
  } finally {
    // It goes first, and is asked, so that it can remove its embedded NATS.
    await podferry.stop("SIGTERM");
  }
}
