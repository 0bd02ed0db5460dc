import { expect, test } from "vitest";
import * as testing from "../testing/mod.ts";
import * as k8s from "./k8s.ts";
import * as sdk from "./mod.ts";
import * as policy from "./policy.ts";

// A release's exports stay for good. Add a name here when it is added; never take one out.
test("the exports of podferry", () => {
  expect(Object.keys(sdk).sort().join(" ")).toMatchInlineSnapshot(
    `"ApiError CONFIG_MAP EVENT LABEL NAMESPACE NODE POD Refusal SECRET SERVICE defineFunction defineSync fenced hasStatus isDeletion isFinished isKind isLent isReady isTerminating keyOf messageOf parseKey recordEvent tell untilInvolvedIsKnown untilWatched"`,
  );
});

test("the exports of podferry/k8s", () => {
  expect(Object.keys(k8s).sort().join(" ")).toMatchInlineSnapshot(
    `"PASSING_CONDITIONS VOLUME_CLAIM addResources allContainers checkPodShape conditionOf conditionsByType controllerOf isDaemonSetPod mergePatch pickEntries readinessGatesOf sameJson sameKind schedulingGatesOf strategicMerge subtractResources timestamp tolerates wasSeen whyUnschedulable"`,
  );
});

test("the exports of podferry/policy", () => {
  expect(Object.keys(policy).sort().join(" ")).toMatchInlineSnapshot(
    `"ANNOTATION CONFIG_KINDS COPY_RECEIPT GENERATION_FIELD KEEP_OFF_MIRRORS METRICS_PATH MIRROR_REFUSALS NODE_USAGE NODE_VIEW OUR_PREFIX POD_VERDICT REASON REFERENCE TAINT TIMERS TOKEN_NEED UNFORWARDED_POD aliasOf asRefusal boundedMessage canExist describeConfig digest domainOf hasRun hostNamespace involved isApiServerService isCopyForPods isDiscarded isExtendedResource isHostPodOf isIpAddress isLasting isLentWithoutWorkers isMirrorOf isMirroredLabel isRefusedContainer isReservedName isWithdrawn lastWritten matchesAnyPattern memoized mirrorName nameOnHost namedConfigs nodeClaimedBy nodeNamedBy overlay pinnedNodeOf podOfTokenSecret receiptKindOf referenceName reflectedEvent setKindOf shortened tenantUidOf tenantsResources tokenKey tokenProjections tokenSecretName tryEach virtualKind volumesUsedBy warningEvent whyNotForwarded whyTooMany withOwnPatch withdrawnUid writtenNames"`,
  );
});

test("the exports of podferry/testing", () => {
  expect(Object.keys(testing).sort().join(" ")).toMatchInlineSnapshot(`"createHarness"`);
});
