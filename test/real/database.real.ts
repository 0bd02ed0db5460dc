// A real Redis runs in the tenant, from a StatefulSet that says nothing of podferry, and must keep its rows.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { isReady, type PersistentVolume, VOLUME_CLAIM } from "../../shared/k8s/mod.ts";
import { until } from "../support/until.ts";
import { loadDebianImage } from "./debian-image.ts";
import { labProcesses, pod, Terminal } from "./terminal.ts";

const tenant = new Terminal("tenant");
const host = new Terminal("host");
const REDIS_IMAGE = "podferry.test/redis:debian";
const ROWS_PER_BATCH = 100;
const RECOVERY_MS = 120_000;

const CLAIM_SPEC = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };

const REDIS = {
  name: "redis",
  image: REDIS_IMAGE,
  // With snapshots off, a row survives only in the append-only file.
  command: ["redis-server", "--dir", "/data", "--appendonly", "yes", "--appendfsync", "always", "--save", ""],
  securityContext: { runAsUser: 999, runAsGroup: 999 },
  readinessProbe: { exec: { command: ["redis-cli", "-e", "ping"] }, periodSeconds: 1, timeoutSeconds: 5 },
  volumeMounts: [{ name: "data", mountPath: "/data" }],
};

const STATEFUL_SET = {
  apiVersion: "apps/v1",
  kind: "StatefulSet",
  metadata: { name: "redis" },
  spec: {
    selector: { matchLabels: { app: "redis" } },
    template: { metadata: { labels: { app: "redis" } }, spec: { containers: [REDIS] } },
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: CLAIM_SPEC }],
  },
};

/** Every row that Redis has acknowledged, in order. */
const written: string[] = [];

async function writeRows(): Promise<void> {
  const rows = Array.from({ length: ROWS_PER_BATCH }, () => randomUUID());
  const length = await tenant.read(`kubectl exec redis-0 -- redis-cli rpush rows ${rows.join(" ")}`);
  written.push(...rows);
  expect(Number(length)).toBe(written.length);
}

async function rowsIn(name: string): Promise<string[]> {
  return (await tenant.read(`kubectl exec ${name} -- redis-cli lrange rows 0 -1`)).trim().split("\n");
}

/** Deletes the pod, and expects every row from a new Redis in its successor. */
async function expectRowsInNextPod(): Promise<void> {
  const { uid } = (await tenant.pod("redis-0")).metadata;
  await tenant.read("kubectl delete pod redis-0 --wait=false");
  const isReplaced = async () => {
    const next = await tenant.pod("redis-0");
    return next.metadata.uid !== uid && isReady(next);
  };
  await until("the next pod is Ready", isReplaced, RECOVERY_MS);
  expect(await tenant.read("kubectl logs redis-0")).toContain("DB loaded from append only file");
  expect(await rowsIn("redis-0")).toEqual(written);
}

/** The folder behind one of the tenant's claims. */
async function folderOf(claim: string): Promise<string> {
  const hostClaim = await tenant.read(`kubectl get pvc ${claim} -o jsonpath={.spec.volumeName}`);
  const volumes: PersistentVolume[] = JSON.parse(await host.read("kubectl get pv -o json")).items;
  const path = volumes.find(({ spec }) => spec?.claimRef?.name === hostClaim)?.spec?.hostPath?.path;
  if (!path) throw new Error(`the host has no folder for ${claim}`);
  return path;
}

/** What the lab's own `podferry events` command prints. */
async function history(): Promise<string> {
  const command = inject("realLab").podferryCommands.find((line) => line.includes(" events ")) ?? "";
  const { code, stdout, stderr } = await tenant.workspace.run("sh", ["-c", command]).exited;
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

beforeAll(async () => {
  await loadDebianImage(join(tenant.workspace.folder, "image"), REDIS_IMAGE, ["redis-server", "redis-tools"]);
  await tenant.apply(STATEFUL_SET);
  await tenant.read("kubectl rollout status statefulset/redis --timeout=120s");
});

afterAll(() => Promise.all([tenant, host].map(({ workspace }) => workspace.close())));

test("a database keeps its rows through the deletion of its pod", async () => {
  await writeRows();
  await expectRowsInNextPod();
});

test("a database keeps its rows through kill -9 of podferry", async () => {
  await writeRows();
  process.kill((await labProcesses()).podferry, "SIGKILL");
  await expectRowsInNextPod();
});

test("a database keeps its rows through an emptied NATS", async () => {
  await writeRows();
  // This pod is gone before the wipe, so only the old history can know it.
  await tenant.apply(pod("witness"));
  await tenant.read("kubectl delete pod witness");
  await expect.poll(history).toContain("default/witness");

  const { podferry, nats } = await labProcesses();
  const natsConfig = readFileSync(`/proc/${nats}/cmdline`, "utf8").split("\0")[2] ?? "";
  // podferry is frozen meanwhile, so that it cannot start NATS again on the old files.
  process.kill(podferry, "SIGSTOP");
  try {
    process.kill(nats, "SIGKILL");
    rmSync(join(dirname(natsConfig), "jetstream"), { recursive: true, maxRetries: 3 });
  } finally {
    process.kill(podferry, "SIGCONT");
  }

  await expectRowsInNextPod();
  const afterwards = await history();
  expect(afterwards).toContain("default/redis-0");
  expect(afterwards).not.toContain("default/witness");
});

test("a clone of its claim starts with its rows, and then has a life of its own", async () => {
  await writeRows();
  const dataSource = { kind: VOLUME_CLAIM.kind, name: "data-redis-0" };
  await tenant.apply(
    { ...VOLUME_CLAIM, metadata: { name: "clone" }, spec: { ...CLAIM_SPEC, dataSource } },
    pod("clone", { containers: [REDIS], volumes: [{ name: "data", persistentVolumeClaim: { claimName: "clone" } }] }),
  );
  await tenant.ready("clone");
  expect(await rowsIn("clone")).toEqual(written);
  expect(await tenant.read("kubectl exec clone -- redis-cli del rows")).toBe("1\n");
  await expectRowsInNextPod();
});

test("its folder outlives the StatefulSet, and goes with the claim", async () => {
  const folder = await folderOf("data-redis-0");
  const othersFolder = await folderOf("data-db-0");
  await tenant.read("kubectl delete statefulset redis --cascade=foreground");
  expect(readdirSync(folder)).toContain("appendonlydir");

  await tenant.read("kubectl delete pvc data-redis-0");
  await expect.poll(() => existsSync(folder)).toBe(false);
  await expect.poll(() => tenant.read("kubectl get pv")).not.toContain("data-redis-0");
  expect(readFileSync(join(othersFolder, "starts"), "utf8")).toMatch(/^Started on /);
});
