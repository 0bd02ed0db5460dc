// From a request to a kubelet, through the relay's check, to a request to an API server.
import type { IncomingHttpHeaders } from "node:http";
import { expect, test } from "vitest";
import { apiCallFor } from "./host/api-call.ts";
import { kubeletCall, type PodCall } from "./protocol.ts";
import { routeOf } from "./tenant/route.ts";

const SPDY = { upgrade: "SPDY/3.1", "x-stream-protocol-version": "v4.channel.k8s.io, channel.k8s.io" };
const POD_PATH = "/api/v1/namespaces/there/pods/app";

function translate(target: string, headers: IncomingHttpHeaders = {}) {
  const route = routeOf(target, headers);
  if (route.about !== "pod") throw new Error("it is about no pod");
  return apiCallFor(kubeletCall.parse({ ...route.draft, pod: { ...route, uid: "u" } }) as PodCall, "there");
}

test.for([
  ["/containerLogs/ns/app/main?tailLines=0&follow=true&previous=false", "log?container=main&follow=true&tailLines=0"],
  ["/containerLogs/ns/app/main?insecureSkipTLSVerifyBackend=true&container=other", "log?container=main"],
  [
    "/exec/ns/app/main?command=a+b&command=&command=%26&input=1&error=1",
    "exec?container=main&stdin=true&stderr=true&command=a+b&command=&command=%26",
  ],
  ["/attach/ns/app/some-uid/main?output=1&tty=1&command=no", "attach?container=main&stdout=true&tty=true"],
  ["/portForward/ns/app?port=80,81&port=82", "portforward?ports=80%2C81%2C82"],
  ["/portForward/ns/app", "portforward?"],
] as const)("%s", ([target, expected]) => {
  expect(translate(target, SPDY).path).toBe(`${POD_PATH}/${expected}`);
});

test("the host's side refuses a command that no API server would take", () => {
  const exec = (length: number) => translate(`/exec/ns/app/main?command=${"~".repeat(length)}`, SPDY);
  expect(exec(1_000_000).path).toHaveLength(`${POD_PATH}/exec?container=main&command=`.length + 1_000_000);
  expect(() => exec(2 ** 20)).toThrow("Kubernetes takes 1 MiB");
});

test("of a handshake's headers, only Kubernetes' protocols reach the host", () => {
  const offered = "v5.channel.k8s.io, base64url.bearer.authorization.k8s.io.abc, SPDY/3.1+portforward.k8s.io";
  const headers = { upgrade: "WebSocket", "sec-websocket-protocol": offered, "sec-websocket-key": "a2V5" };
  expect(translate("/exec/ns/app/main", { ...headers, "impersonate-user": "admin" })).toMatchObject({
    method: "GET",
    headers: expect.toSatisfy((sent) => !("impersonate-user" in sent)),
  });
  expect(translate("/exec/ns/app/main", headers).headers["sec-websocket-protocol"]).toBe(
    "v5.channel.k8s.io, SPDY/3.1+portforward.k8s.io",
  );
  expect(translate("/exec/ns/app/main", SPDY).method).toBe("POST");
});

test.for(["..", "app/../other", "app?container=x", "a%2Fb"])(
  "the host's side takes no pod or node called %s",
  (name) => {
    const log = { is: "log", container: "main", options: { follow: false, previous: false, timestamps: false } };
    expect(kubeletCall.safeParse({ ...log, pod: { namespace: "ns", name: "app", uid: "u" } }).success).toBe(true);
    expect(kubeletCall.safeParse({ ...log, pod: { namespace: "ns", name, uid: "u" } }).success).toBe(false);
    expect(kubeletCall.safeParse({ is: "metrics", node: name }).success).toBe(false);
  },
);

test("a report's node is named by its path, or else by the API server's proxy", () => {
  const proxied = { "x-forwarded-uri": "/api/v1/nodes/n2/proxy/stats/summary" };
  expect(routeOf("/nodes/n1/metrics/resource", proxied)).toMatchObject({
    mirror: "n1",
    permission: { subresource: "metrics" },
  });
  expect(routeOf("/stats/summary", proxied)).toMatchObject({ mirror: "n2", permission: { subresource: "stats" } });
  expect(routeOf("/stats/summary", {})).toMatchObject({ about: "node", mirror: undefined });
});

test("a command needs the right to create, even by WebSocket's GET", () => {
  expect(routeOf("/exec/ns/app/main", { upgrade: "websocket" }).permission).toEqual({
    verb: "create",
    subresource: "proxy",
  });
});
