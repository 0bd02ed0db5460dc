// The real kubectl, pointed at the tenant, reaches into real containers on the host.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { IMAGE } from "../../infra/lab/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { container, labProcesses, pod, residentMebibytes, Terminal } from "./terminal.ts";

const tenant = new Terminal("tenant");
const host = new Terminal("host");
const ON_HOST = `--namespace ${hostNamespace("tenant", "default")}`;

const FOLLOW = "echo one; echo two; echo three; touch /tmp/more; exec tail -f /tmp/more";
const ONCE_FAILING = "[ -e /s/ran ] || { touch /s/ran; echo first life; exit 1; }; echo second life; exec sleep 999";

/** kubectl's own way, which the API server translates, and the older one, which it passes through. */
const DIALECTS = {
  WebSocket: "",
  SPDY: "export KUBECTL_REMOTE_COMMAND_WEBSOCKETS=false KUBECTL_PORT_FORWARD_WEBSOCKETS=false; ",
};

beforeAll(async () => {
  await host.apply(pod("native"));
  await tenant.apply(
    pod("box"),
    pod("talker", { containers: [container("main", FOLLOW)] }),
    pod("echo", { containers: [container("main", 'while read line; do echo "heard $line"; done', { stdin: true })] }),
    pod("reborn", {
      containers: [container("main", ONCE_FAILING, { volumeMounts: [{ name: "s", mountPath: "/s" }] })],
      volumes: [{ name: "s", emptyDir: {} }],
    }),
  );
  await Promise.all([tenant.ready("box", "talker", "echo"), host.ready("native")]);
});

afterAll(() => Promise.all([tenant, host].map(({ workspace }) => workspace.close())));

describe.concurrent("kubectl", () => {
  test("logs, with its options", async ({ expect }) => {
    const logs = (options: string) => tenant.read(`kubectl logs talker ${options}`);
    await expect.poll(() => logs("")).toBe("one\ntwo\nthree\n");
    expect(await logs("--tail=1")).toBe("three\n");
    expect(await logs("--tail=0")).toBe("");
    expect(await logs("--limit-bytes=5")).toBe("one\nt");
    expect(await logs("--since=1h")).toBe("one\ntwo\nthree\n");
    await expect.poll(() => logs("--since=1s")).toBe("");
    expect(await logs("--since-time=2999-01-01T00:00:00Z")).toBe("");
    expect(await logs("--timestamps")).toBe(await host.read(`kubectl logs ${ON_HOST} talker --timestamps`));

    const following = tenant.start("kubectl logs -f talker");
    await following.says("three");
    await tenant.read("kubectl exec talker -- sh -c 'echo four >>/tmp/more'");
    await following.says("four");
  });

  test("logs --previous", async ({ expect }) => {
    await expect.poll(() => tenant.read("kubectl logs reborn")).toBe("second life\n");
    await expect.poll(() => tenant.read("kubectl logs reborn --previous")).toBe("first life\n");
    const { stderr } = await tenant.run("kubectl logs box --previous");
    expect(stderr).toContain('(BadRequest): previous terminated container "main" in pod "box" not found');
  });

  describe.for(Object.entries(DIALECTS))("over %s", ([name, dialect]) => {
    test("exec, with standard input, both outputs and an exit code", async ({ expect }) => {
      const command = `sh -c 'tr a-z A-Z; echo "$0" >&2; exit 9' 'a b&c=é'`;
      const { code, stdout, stderr } = await tenant.run(`${dialect}echo quiet | kubectl exec -i box -- ${command}`);
      expect({ code, stdout }).toEqual({ code: 9, stdout: "QUIET\n" });
      expect(stderr).toBe("a b&c=é\ncommand terminated with exit code 9\n");
    });

    test("exec, with a command of 900 KB", async ({ expect }) => {
      const words = "$(for word in $(seq 9); do printf '%0100000d ' 0; done)";
      const command = `sh -c 'printf %s "$@" | wc -c' sh ${words}`;
      expect(await tenant.read(`${dialect}kubectl exec box -- ${command}`)).toBe("900000\n");
    });

    test("exec, with a terminal of the caller's size", async ({ expect }) => {
      const inside = 'until [ "$(stty size)" = "31 97" ]; do sleep 0.1; done 2>/dev/null; tty; exit 4';
      const script = tenant.workspace.write(
        `${name}.sh`,
        `stty rows 31 cols 97; kubectl exec -it box -- sh -c '${inside}'`,
      );
      const { code, stdout } = await tenant.run(`${dialect}script -qec 'sh ${script}' /dev/null`);
      expect(code).toBe(4);
      expect(stdout).toMatch(/\/dev\/pts\/\d+\r\n/);
    });

    test("attach", async () => {
      await tenant
        .start(`${dialect}while echo ${name}; do sleep 0.5; done | kubectl attach -i echo`)
        .says(`heard ${name}`);
    });

    test("port-forward", async ({ expect }) => {
      const forward = tenant.start(`${dialect}kubectl port-forward deployment/web :8080`);
      await forward.says(/127\.0\.0\.1:\d+/);
      const fetch = `busybox wget -qO- http://${/127\.0\.0\.1:\d+/.exec(forward.output())}/`;
      expect(await tenant.read(`${fetch} && ${fetch}`)).toMatch(/^(Hello from web-\S+\n.*\n){2}$/);
    });
  });

  test("debug", async ({ expect }) => {
    const command = `sh -c 'read word; echo "$word $(hostname)"; ps'`;
    const debug = `kubectl debug -i talker --target main --profile baseline --image ${IMAGE} -- ${command}`;
    const { stdout } = await tenant.run(`while echo inside; do sleep 0.5; done | ${debug}`);
    expect(stdout).toMatch(/inside talker\n.*tail -f \/tmp\/more/s);
  });

  test("get --raw shows a node's usage, with the tenant's pods alone", async ({ expect }) => {
    const report = (path: string) => tenant.read(`kubectl get --raw /api/v1/nodes/host-real/proxy/${path}`);
    const box = 'container_memory_working_set_bytes{container="main",namespace="default",pod="box"}';
    await expect.poll(() => report("metrics/resource")).toContain(box);
    await expect
      .poll(() => host.read("kubectl get --raw /api/v1/nodes/host-real/proxy/metrics/resource"))
      .toContain("native");
    const metrics = await report("nodes/host-real/metrics/resource");
    expect(metrics).toMatch(/^node_cpu_usage_seconds_total \d/m);
    expect(metrics).not.toMatch(/native|tenant-default/);

    const summary = await report("stats/summary");
    const podRef = { name: "box", namespace: "default", uid: (await tenant.pod("box")).metadata.uid };
    expect(JSON.parse(summary).pods).toContainEqual(expect.objectContaining({ podRef }));
    expect(summary).not.toMatch(/native|tenant-default/);
  });
});

test("the podferry commands that the lab prints find its NATS from outside", async () => {
  const [status, events] = inject("realLab").podferryCommands.map((line) => tenant.workspace.run("sh", ["-c", line]));
  expect(await status?.exited).toMatchObject({ code: 0, stdout: expect.stringMatching(/tenant:host/) });
  expect(await events?.exited).toMatchObject({ code: 0, stdout: expect.stringContaining("default/box") });
});

test("cp carries 100 MB each way, intact, while podferry's memory stays flat", async () => {
  const { podferry } = await labProcesses();
  const checksum = (await tenant.read("head -c 100000000 /dev/urandom >big && sha256sum <big")).slice(0, 64);
  const before = residentMebibytes(podferry);
  let peak = before;
  const watch = setInterval(() => (peak = Math.max(peak, residentMebibytes(podferry))), 50);
  const inPod = await tenant.read("kubectl cp big box:/tmp/big && kubectl exec box -- sha256sum /tmp/big");
  const back = await tenant.read("kubectl cp box:/tmp/big back >&2 && sha256sum <back");
  // A reader that starts late must hold the writer back.
  const late = await tenant.read("kubectl exec box -- cat /tmp/big | { sleep 8; sha256sum; }");
  clearInterval(watch);
  console.log(`podferry's resident memory: ${before.toFixed(0)} MiB before, ${peak.toFixed(0)} MiB at the peak`);
  expect([inPod, back, late].map((line) => line.slice(0, 64))).toEqual([checksum, checksum, checksum]);
  expect(peak - before).toBeLessThan(60);
  expect(readFileSync(inject("realLab").log, "utf8")).not.toContain("MaxListenersExceededWarning");
});

test("a lost bus ends every stream with an error", async () => {
  const commands = Object.values(DIALECTS).map((dialect) =>
    tenant.start(`${dialect}kubectl exec box -- sh -c 'echo begun; sleep 999'`),
  );
  const log = tenant.start("kubectl logs -f talker");
  await Promise.all([...commands.map((command) => command.says("begun")), log.says("three")]);
  process.kill((await labProcesses()).nats, "SIGKILL");
  for (const { exited } of commands) {
    expect(await exited).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("podferry: the stream is cut short"),
    });
  }
  expect((await log.exited).stdout).toContain("podferry: the log is cut short");
  await expect.poll(() => tenant.read("kubectl exec box -- echo back")).toBe("back\n");
});
