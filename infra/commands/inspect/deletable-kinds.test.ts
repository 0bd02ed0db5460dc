import { expect, test } from "vitest";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { deletableKinds } from "./deletable-kinds.ts";

function resource(kind: string): object {
  return { kind, name: `${kind.toLowerCase()}s`, namespaced: true, verbs: ["list", "delete"] };
}

test("a kind is found once, also if its group's preferred version lacks it, and a silent group is passed over", async () => {
  const versions = (...names: string[]) => ({ versions: names.map((groupVersion) => ({ groupVersion })) });
  const answers: Record<string, object> = {
    "/apis": { groups: [versions("routes.test/v1", "routes.test/v1alpha2"), versions("silent.test/v1")] },
    "/api/v1": { resources: [] },
    "/apis/routes.test/v1": { resources: [resource("HTTPRoute")] },
    "/apis/routes.test/v1alpha2": { resources: [resource("HTTPRoute"), resource("TCPRoute")] },
  };
  const request = async (_method: string, path: string) => answers[path] ?? Promise.reject(new Error("no answer"));
  const failures: string[] = [];
  const found = await deletableKinds({ request } as KubeClient, { onFailure: (what) => failures.push(what) });
  expect(found.map(({ kind }) => kind)).toEqual([
    { apiVersion: "routes.test/v1", kind: "HTTPRoute" },
    { apiVersion: "routes.test/v1alpha2", kind: "TCPRoute" },
  ]);
  expect(failures).toEqual(["silent.test/v1"]);
});
