import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import {
  connectTo,
  failure,
  folderWith,
  json,
  kubeconfigOf,
  mockCluster,
  type Reply,
} from "../../test/support/mock-cluster.ts";
import type { KubeClient } from "./mod.ts";

afterEach(() => vi.useRealTimers());

const echo: Reply = (response, received) => json(received.request.headersDistinct)(response, received);

/** Echoes, but refuses one token. */
function revoking(token: string): Reply {
  return (response, received) => {
    const revoked = received.request.headers.authorization === `Bearer ${token}`;
    (revoked ? failure(401, "Unauthorized") : echo)(response, received);
  };
}

async function authorizationOf(client: KubeClient): Promise<string | undefined> {
  return (await client.request<Record<string, string[]>>("GET", "/")).authorization?.[0];
}

function letPass(milliseconds: number): void {
  vi.setSystemTime(Date.now() + milliseconds);
}

/** A plugin beside the kubeconfig, whose nth run issues `token-n`. */
function withPlugin(server: string, expiry = ""): { client: KubeClient; runs: () => unknown[] } {
  const plugin = `#!/bin/sh
    log="$(dirname "$0")/runs"
    echo "$KUBERNETES_EXEC_INFO" >> "$log"
    printf '{"status":{"token":"%s-%d","expirationTimestamp":"%s"}}' "$1" $(wc -l < "$log") "$EXPIRY"`;
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: "./plugin",
    args: ["token"],
    env: [{ name: "EXPIRY", value: expiry }],
    provideClusterInfo: true,
  };
  const folder = folderWith({ plugin, config: kubeconfigOf({ server }, { exec }) });
  const runs = () =>
    readFileSync(join(folder, "runs"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { client: connectTo(join(folder, "config")), runs };
}

test.each([
  [{ token: "abc" }, { authorization: ["Bearer abc"] }],
  [
    { "auth-provider": { name: "gcp", config: { "access-token": "abc", expiry: "2999-01-01T00:00:00Z" } } },
    { authorization: ["Bearer abc"] },
  ],
  [{ username: "a", password: "b" }, { authorization: ["Basic YTpi"] }],
  [
    { as: "ann", "as-uid": "7", "as-groups": ["x", "y"], "as-user-extra": { "acme.test/team": ["ml"] } },
    {
      "impersonate-user": ["ann"],
      "impersonate-uid": ["7"],
      "impersonate-group": ["x", "y"],
      "impersonate-extra-acme.test%2fteam": ["ml"],
    },
  ],
])("the user %j is sent", async (user, headers) => {
  expect(await (await mockCluster(echo)).connect(user).request("GET", "/")).toMatchObject(headers);
});

test("a kubeconfig that PowerShell has saved as UTF-16 is read", async () => {
  const { server } = await mockCluster(echo);
  const file = join(folderWith({}), "config");
  writeFileSync(file, `\ufeff${kubeconfigOf({ server }, { token: "abc" })}`, "utf16le");
  expect(await authorizationOf(connectTo(file))).toBe("Bearer abc");
});

test("a token file is read again after a 401 and after a minute, and not for each request", async () => {
  const { server } = await mockCluster(echo, echo, revoking("old"));
  const folder = folderWith({ token: "old\n", config: kubeconfigOf({ server }, { tokenFile: "token" }) });
  const client = connectTo(join(folder, "config"));
  expect(await authorizationOf(client)).toBe("Bearer old");
  writeFileSync(join(folder, "token"), "new");
  expect(await authorizationOf(client)).toBe("Bearer old");
  expect(await authorizationOf(client)).toBe("Bearer new");
  writeFileSync(join(folder, "token"), "newer");
  letPass(61_000);
  expect(await authorizationOf(client)).toBe("Bearer newer");
});

test("a 401 reloads the kubeconfig, but never takes another context's or server's credentials", async () => {
  const { server } = await mockCluster(revoking("old"));
  const config = join(folderWith({ config: kubeconfigOf({ server }, { token: "old" }) }), "config");
  const client = connectTo(config);
  writeFileSync(config, kubeconfigOf({ server }, { token: "foreign" }, "other"));
  await expect(authorizationOf(client)).rejects.toMatchObject({ status: 401 });
  writeFileSync(config, kubeconfigOf({ server: `${server}/other` }, { token: "foreign" }));
  await expect(authorizationOf(client)).rejects.toMatchObject({ status: 401 });
  writeFileSync(config, kubeconfigOf({ server }, { token: "new" }));
  expect(await authorizationOf(client)).toBe("Bearer new");
});

test("a plugin is told of its cluster, and its token without an expiry is kept", async () => {
  const { server } = await mockCluster(echo);
  const { client, runs } = withPlugin(server);
  expect(await authorizationOf(client)).toBe("Bearer token-1");
  letPass(3_600_000);
  expect(await authorizationOf(client)).toBe("Bearer token-1");
  const spec = { interactive: false, cluster: { server } };
  expect(runs()).toEqual([{ apiVersion: "client.authentication.k8s.io/v1", kind: "ExecCredential", spec }]);
});

test("a plugin runs again when its token expires", async () => {
  const { client } = withPlugin((await mockCluster(echo)).server, new Date(Date.now() + 600_000).toISOString());
  expect(await authorizationOf(client)).toBe("Bearer token-1");
  letPass(601_000);
  expect(await authorizationOf(client)).toBe("Bearer token-2");
});

test("a plugin runs once for all the requests that were refused together", async () => {
  const { client, runs } = withPlugin((await mockCluster(revoking("token-1"))).server);
  const sent = await Promise.all(Array.from({ length: 20 }, () => authorizationOf(client)));
  expect(sent).toEqual(Array(20).fill("Bearer token-2"));
  expect(runs()).toHaveLength(2);
});

test("a plugin's prompt is shown while it waits for the sign-in", async () => {
  const signedIn = join(folderWith({}), "signed-in");
  const script = `printf 'Your code: 42' >&2; until [ -e "$0" ]; do sleep 0.02; done; echo '{"status":{"token":"abc"}}'`;
  const written = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => written.mockRestore());
  const client = (await mockCluster(echo)).connect({ exec: { command: "sh", args: ["-c", script, signedIn] } });
  const login = client.logIn();
  await expect.poll(() => written.mock.calls.flat().join(""), { timeout: 10_000 }).toContain("Your code: 42");
  writeFileSync(signedIn, "");
  await login;
  expect(await authorizationOf(client)).toBe("Bearer abc");
});

test.each([
  [{ command: "podferry-no-such-plugin", installHint: "Get it\nhere" }, /is not installed\. Get it here$/],
  [{ command: "sh", args: ["-c", "echo sign in first >&2; exit 3"] }, /failed \(3\): sign in first$/],
  [{ command: "echo", args: ["bare-token"] }, /echo printed no ExecCredential with a token or a certificate$/],
])("a plugin that fails says why: %j", async (exec, message) => {
  await expect(authorizationOf((await mockCluster(echo)).connect({ exec }))).rejects.toThrow(message);
});
