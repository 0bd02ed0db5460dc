import { expect, test } from "vitest";
import { ApiError } from "../k8s/mod.ts";
import { asRefusal, isLasting } from "./refusals.ts";

test.each([
  [403, "exceeded quota", true, true],
  [422, "spec.ports: Required value", true, true],
  [500, 'admission webhook "policy" denied the request', true, true],
  [500, 'failed calling webhook "policy": connection refused', true, false],
  [500, "etcdserver: request timed out", true, false],
  [408, "request timeout", true, false],
  [409, "the object has been modified", false, false],
  [429, "too many requests", false, false],
  [504, "request did not complete", false, false],
])("%i %s is told to a pod's owner: %s, and is the host's verdict: %s", (status, message, isTold, isDecided) => {
  const error = new ApiError(status, "Any", message);
  expect([asRefusal(error, "east") !== undefined, isLasting(error)]).toEqual([isTold, isDecided]);
});
