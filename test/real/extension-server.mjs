// Runs in a container, as a validating webhook and as the aggregated API `greetings.example.test`.
// Each answer names the pod and the caller's address, which is on loopback only for a port-forward.
import { readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { hostname } from "node:os";
import { json } from "node:stream/consumers";

const API_VERSION = "greetings.example.test/v1";
const RESOURCE = { name: "greetings", singularName: "greeting", kind: "Greeting", namespaced: false, verbs: ["get"] };

async function answerTo(request) {
  const { pathname, searchParams } = new URL(request.url, "https://server");
  const origin = `${hostname()} heard ${request.socket.remoteAddress}`;
  if (pathname === "/validate") {
    const { request: admission, ...review } = await json(request);
    const { verdict, bulk = "" } = admission.object.data;
    const status = { message: `${origin} send ${bulk.length} bytes` };
    return { ...review, response: { uid: admission.uid, allowed: verdict === "allow", status } };
  }
  if (pathname === `/apis/${API_VERSION}`) {
    return { apiVersion: "v1", kind: "APIResourceList", groupVersion: API_VERSION, resources: [RESOURCE] };
  }
  if (pathname !== `/apis/${API_VERSION}/greetings/hello`) return undefined;
  return {
    apiVersion: API_VERSION,
    kind: "Greeting",
    metadata: { name: "hello" },
    origin,
    user: request.headers["x-remote-user"],
    bulk: "x".repeat(Number(searchParams.get("bulk"))),
  };
}

const identity = { cert: readFileSync("/tls/tls.crt"), key: readFileSync("/tls/tls.key") };
createSecureServer({ ...identity, allowHTTP1: true }, async (request, response) => {
  const answer = await answerTo(request);
  response.writeHead(answer ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(answer ?? {}));
}).listen(9443, "0.0.0.0");
process.once("SIGTERM", () => process.exit());
