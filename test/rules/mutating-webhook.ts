import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { createAuthority } from "../../infra/lab/authority.ts";
import type { KubeObject, Pod } from "../../shared/k8s/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import type { Scene } from "../support/mod.ts";

export interface Admission {
  uid: string;
  operation: "CREATE" | "UPDATE";
  object: Pod;
}

/** Has the host ask `mutate` for a JSON patch of the scene's host pods, or of its other objects there. Returns what ends that. */
export async function mutatingWebhook(
  scene: Scene,
  mutate: (admission: Admission) => object[] | Promise<object[]>,
  resource = "pods",
): Promise<() => Promise<void>> {
  const authority = await createAuthority("webhook");
  const server = createServer(await authority.issue("CN=webhook", ["127.0.0.1"]), async (incoming, outgoing) => {
    const { request, ...review } = (await json(incoming)) as { request: Admission };
    const response = {
      uid: request.uid,
      allowed: true,
      patchType: "JSONPatch",
      patch: btoa(JSON.stringify(await mutate(request))),
    };
    outgoing.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const webhook = {
    name: "mutate.example.test",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      caBundle: btoa(authority.cert),
    },
    namespaceSelector: { matchLabels: { [LABEL.tenant]: scene.tenant.name } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: [resource], operations: ["CREATE", "UPDATE"] }],
  };
  const configuration = await scene.host.create({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: scene.id },
    webhooks: [webhook],
  } as KubeObject);
  return async () => {
    await scene.host.delete(configuration);
    server.close().closeAllConnections();
  };
}
