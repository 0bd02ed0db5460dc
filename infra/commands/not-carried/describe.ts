import { counted, firstFew } from "../terminal/mod.ts";
import type { NotCarried, Uncounted } from "./gap.ts";

const PLURALS: Record<string, string> = { Ingress: "Ingresses", NetworkPolicy: "NetworkPolicies" };

export function describeNotCarried({ kind, count, objects, why }: NotCarried): string {
  // A Service always has a copy. Its load balancer, node ports or endpoints may be missing from that.
  const carried = kind === "Service" ? "not fully carried" : "not carried";
  const subject = `${counted(count, kind, PLURALS[kind])} that forwarded pods depend on`;
  return `${subject} ${count === 1 ? "is" : "are"} ${carried} (${firstFew(objects)}): ${why}`;
}

export function describeUncounted({ kinds, keys, error }: Uncounted): string {
  const plurals = kinds.map((kind) => PLURALS[kind] ?? `${kind}s`);
  return `could not look for ${plurals.join(", ")} that are not carried (see ${keys.join(", ")}): ${error}`;
}
