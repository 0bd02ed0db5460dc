import type { Kind } from "../../../shared/k8s/mod.ts";

/** `check` lists these, to warn of the webhooks that can lock podferry out. */
export const WEBHOOK_CONFIGURATIONS: Kind[] = ["Mutating", "Validating"].map((type) => ({
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: `${type}WebhookConfiguration`,
}));
