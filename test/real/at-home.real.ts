// The same pods run on the host directly and through the tenant, and must not be able to tell the difference.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type ContainerStatus, isReady, type Pod } from "../../shared/k8s/mod.ts";
import { OBJECTS, OTHERS, SUBJECT, settings } from "./at-home-objects.ts";
import { container, pod, Terminal } from "./terminal.ts";

const direct = new Terminal("host");
const forwarded = new Terminal("tenant");
const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Looks in both places, expects the same, and returns it. */
async function same<T>(look: (terminal: Terminal) => Promise<T>): Promise<T> {
  const [atHome, away] = await Promise.all([look(direct), look(forwarded)]);
  expect(away).toEqual(atHome);
  return away;
}

/** What a script prints in the subject, with what no two pods have in common replaced, where it is the right value. */
async function inside(terminal: Terminal, script: string): Promise<string> {
  const { metadata, status } = await terminal.pod("subject");
  const serviceIp = await terminal.read("kubectl get service store -o jsonpath={.spec.clusterIP}");
  const text = await terminal.read(`kubectl exec subject -c main -- sh -c '${script}'`);
  return text
    .replaceAll(metadata.uid ?? "", "<uid>")
    .replaceAll(status?.podIP ?? "", "<pod IP>")
    .replaceAll(serviceIp, "<service IP>");
}

/** At home, that of the `kubernetes` Service. A forwarded pod is given the server's own. */
async function apiAddress(terminal: Terminal): Promise<string> {
  if (terminal === direct) return terminal.read("kubectl get service kubernetes -o jsonpath={.spec.clusterIP}");
  return new URL(await terminal.read("kubectl config view -o jsonpath={.clusters[0].cluster.server}")).hostname;
}

function outcome({ status }: Pod): object {
  const ofContainer = ({ name, restartCount, ready, state, lastState }: ContainerStatus) => {
    const { exitCode, reason, message } = state?.terminated ?? {};
    return { name, restartCount, ready, exitCode, reason, message, lastExitCode: lastState?.terminated?.exitCode };
  };
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].map(ofContainer);
  const conditions = Object.fromEntries(status?.conditions?.map(({ type, status }) => [type, status]) ?? []);
  return { phase: status?.phase, qosClass: status?.qosClass, conditions, containers };
}

const both = (step: (terminal: Terminal) => Promise<unknown>) => Promise.all([direct, forwarded].map(step));

beforeAll(async () => {
  await both((terminal) => terminal.apply(...OBJECTS, SUBJECT, ...OTHERS));
  await both((terminal) => terminal.ready("subject"));
});

afterAll(() => both(({ workspace }) => workspace.close()));

describe.concurrent("a forwarded pod", () => {
  test("has the same variables", async () => {
    const variables = await same(async (terminal) => {
      const api = await apiAddress(terminal);
      // Only the tenant has the Services of the lab's example.
      const all = await inside(terminal, "env | grep -v -e ^WEB_ -e ^DB_ | sort");
      // A Service's copy has an address of the host's, which is the one that works there.
      const text = all.replace(/(?<=^STORE_.*)10\.96\.\d+\.\d+/gm, "<service IP>");
      return text.replace(RegExp(`(?<=^KUBERNETES_.*)${api}`, "gm"), "<its API>").split("\n");
    });
    expect(variables).toEqual(
      expect.arrayContaining([
        "ALL_colour=green",
        "PASSWORD=sesame",
        "JOINED=subject.default:5432",
        "POD_UID=<uid>",
        "POD_IP=<pod IP>",
        "KUBERNETES_SERVICE_HOST=<its API>",
      ]),
    );
  });

  test("has the same files, with the same owners and modes", async () => {
    const script = `id; for f in /data/one.conf /data/*/* ${ACCOUNT}/namespace; do stat -Lc "%n %a %u:%g" $f; cat -v $f; echo; done`;
    // A token comes from a Secret, whose files a kubelet gives to nobody but root, so its owner is left out.
    const modes = await same((terminal) => inside(terminal, `stat -Lc "%n %a %g" ${ACCOUNT}/*`));
    expect(modes).toContain("token 640 2000");
    const files = await same((terminal) => inside(terminal, script));
    expect(files).toContain("/data/keys/password 440 0:2000\nsesame");
    expect(files).toMatch(/about\/uid .*\n<uid>/);
    expect(files).toMatch(/scratch\/note .*\nprepared/);
  });

  test("has the same hostname and hosts file", async () => {
    // The one line more is what leads the API's usual names to the tenant.
    const names = await same((terminal) => inside(terminal, "hostname; grep -v kubernetes.default /etc/hosts"));
    expect(names).toMatch(/^subject\n.*<pod IP>\tsubject\n.*alias\.test/s);
  });

  test("has the same resolver settings, but for the server", async () => {
    const settings = await same((terminal) => inside(terminal, "grep -v ^nameserver /etc/resolv.conf"));
    expect(settings).toBe("search default.svc.cluster.local svc.cluster.local cluster.local\noptions ndots:5\n");
  });

  test("reaches its own cluster's API as its service account, with the mounted token", async () => {
    const call = `wget -qO- --header "Authorization: Bearer $(cat ${ACCOUNT}/token)" --header "Content-Type: application/json" --post-data {} https://$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT/apis/authentication.k8s.io/v1/selfsubjectreviews`;
    const identity = await same(async (terminal) => {
      const { username, groups, extra } = JSON.parse(await inside(terminal, call)).status.userInfo;
      const authority = await terminal.read("kubectl get configmap kube-root-ca.crt -o 'jsonpath={.data.ca\\.crt}'");
      const trustsIt = (await inside(terminal, `cat ${ACCOUNT}/ca.crt`)) === authority;
      return { username, groups, trustsIt, boundTo: extra["authentication.kubernetes.io/pod-uid"] };
    });
    expect(identity).toMatchObject({
      username: "system:serviceaccount:default:operator",
      trustsIt: true,
      boundTo: ["<uid>"],
    });
  });

  test.for([
    ["succeeds", "Succeeded", { exitCode: 0, reason: "Completed" }],
    ["fails", "Failed", { exitCode: 42, message: "why\n" }],
    ["init-fails", "Failed", { name: "first", exitCode: 3 }],
    ["restarts", "Succeeded", { restartCount: 1, exitCode: 0 }],
  ] as const)("ends the same way: %s", async ([name, phase, first], { expect }) => {
    await both((terminal) =>
      terminal.read(`kubectl wait pod ${name} --for=jsonpath={.status.phase}=${phase} --timeout=120s`),
    );
    await expect
      .poll(() => same(async (terminal) => outcome(await terminal.pod(name))))
      .toMatchObject({ phase, containers: expect.arrayContaining([expect.objectContaining(first)]) });
  });

  test("is Ready and restarted by its probes", async ({ expect }) => {
    const state = () => same(async (terminal) => outcome(await terminal.pod("probed")));
    await expect.poll(state).toMatchObject({ phase: "Running", conditions: { Ready: "False" } });
    expect(await same((terminal) => terminal.read("kubectl exec probed -- sh -c 'hostname; touch /tmp/ready'"))).toBe(
      "own-name\n",
    );
    await expect.poll(state).toMatchObject({ conditions: { Ready: "True" } });
    await both((terminal) => terminal.run("kubectl exec probed -- touch /tmp/dead"));
    await expect.poll(state).toMatchObject({ containers: [{ restartCount: 1, ready: false, lastExitCode: 0 }] });
    expect(isReady(await forwarded.pod("probed"))).toBe(false);
  });
});

test("later changes reach its files", async () => {
  await both(async (terminal) => {
    await terminal.apply(settings("red"));
    await terminal.read("kubectl label pod subject tier=gold");
  });
  await expect
    .poll(() => same((terminal) => inside(terminal, "cat /data/settings/colour /data/about/labels")))
    .toBe('redapp="subject"\ntier="gold"');
});

test("a deletion gives it its grace period, and its last exit code is seen", async () => {
  const leaving = pod("leaving", {
    terminationGracePeriodSeconds: 60,
    containers: [
      container(
        "main",
        "trap 'echo asked; until [ -e /tmp/go ]; do sleep 0.2; done; exit 5' TERM; echo up; sleep 999 & wait",
      ),
    ],
  });
  leaving.metadata.finalizers = ["example.test/witness"];
  const ending = await same(async (terminal) => {
    await terminal.apply(leaving);
    await terminal.ready("leaving");
    await expect.poll(() => terminal.read("kubectl logs leaving")).toBe("up\n");
    await terminal.read("kubectl delete pod leaving --wait=false");
    await expect.poll(() => terminal.read("kubectl logs leaving")).toBe("up\nasked\n");
    await terminal.run("kubectl exec leaving -- touch /tmp/go");
    await terminal.read(
      "kubectl wait pod leaving --for=jsonpath={.metadata.deletionGracePeriodSeconds}=0 --timeout=60s",
    );
    const { status } = await terminal.pod("leaving");
    return [status?.phase, status?.containerStatuses?.[0]?.state?.terminated?.exitCode];
  });
  expect(ending).toEqual(["Failed", 5]);
});
