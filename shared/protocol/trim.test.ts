import { expect, test } from "vitest";
import { samplePod } from "../../test/support/samples.ts";
import type { Pod } from "../k8s/mod.ts";
import { ANNOTATION } from "./marks.ts";
import { stubOf, whyTooLarge } from "./trim.ts";

test("the stand-in for an oversized pod fits the bus, and keeps what its tokens are issued from", () => {
  const tokens = { name: "tokens", projected: { sources: [{ serviceAccountToken: { path: "token" } }] } };
  const containers = [{ name: "app", args: ["x".repeat(200_000)] }];
  const volumes = [tokens, { name: "scratch", emptyDir: {} }];
  const pod = samplePod({ spec: { serviceAccountName: "operator", containers, volumes } });
  const why = whyTooLarge(JSON.stringify(pod), 128 * 1024);
  expect(why).toContain("max_payload");

  const small = stubOf(pod, why ?? "") as Pod;
  expect(whyTooLarge(JSON.stringify(small), 128 * 1024)).toBeUndefined();
  expect(small.metadata).toMatchObject({ uid: pod.metadata.uid, annotations: { [ANNOTATION.tooLarge]: why } });
  expect(small.spec).toMatchObject({ serviceAccountName: "operator", volumes: [tokens] });
});
