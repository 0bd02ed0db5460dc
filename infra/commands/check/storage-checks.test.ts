import { expect, test } from "vitest";
import { sampleLink } from "../../../test/support/samples.ts";
import { AS_DEFAULT, hostClass, tenantClass } from "../../../test/support/storage-samples.ts";
import { findingsOnClasses } from "./storage-checks.ts";

const fast = hostClass(AS_DEFAULT);
const standard = hostClass(AS_DEFAULT, { metadata: { name: "standard" } });
const manual = hostClass({ metadata: { name: "manual" }, provisioner: "kubernetes.io/no-provisioner" });
const standFor = { standard: "fast" };

test.each([
  ["a default that is lent", {}, [tenantClass(AS_DEFAULT)], [fast], [/^ok east lends dev the storage of fast$/]],
  ["no default", {}, [], [hostClass(), manual], [/^failed east has no default.*storage.classes: fast$/]],
  ["no class at all", {}, [], [], [/^failed .* give east a provisioner/]],
  ["a misspelt class", { classes: ["fsat"] }, [], [fast], [/^failed east has no storage class fsat/]],
  [
    "a class that is held to a label that mirrors lack",
    {},
    [],
    [{ ...fast, allowedTopologies: [{ matchLabelExpressions: [{ key: "karpenter.sh/nodepool", values: ["a"] }] }] }],
    [/^ok/, /^warning .*karpenter.sh\/nodepool/],
  ],
  ["a static class", { classes: ["manual"] }, [], [manual], [/^failed .*manual has no provisioner/]],
  [
    "two kind clusters",
    {},
    [standard],
    [standard],
    [/^ok/, /^warning .*own standard.*standFor: { standard: standard }$/, /^ok .*called east-standard/],
  ],
  ["a class that is stood for", { standFor }, [standard], [fast], [/^ok/, /^ok on mirrors/]],
  ["one that binds at once", { standFor }, [{ ...standard, volumeBindingMode: "Immediate" }], undefined, [/^failed/]],
  ["one that the tenant lacks", { standFor }, [], undefined, [/^warning .*no class of dev's own/]],
  [
    "one whose host class is not lent",
    { standFor: { standard: "gold" } },
    [standard],
    [fast],
    [/^ok/, /^failed .*gold/],
  ],
])("what check says of %s", (_, storage, inTenant, onHost, expected) => {
  const findings = findingsOnClasses({ ...sampleLink(), storage }, inTenant, onHost);
  const lines = findings.map(({ is, what, fix = "" }) => `${is} ${what} ${fix}`.trim());
  expect(lines).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});
