// A link's `dns` and its namespaces → the tenant's CoreDNS and `kubernetes.default`, in the system namespace.
import {
  type CloudEvent,
  CONFIG_MAP,
  defineFunction,
  type Kind,
  type Link,
  NAMESPACE,
  NODE,
  POD,
  SERVICE,
  type Trigger,
} from "podferry";
import { DEPLOYMENT, ENDPOINT_SLICE } from "podferry/k8s";
import { API_SERVICE, LENT_NAMESPACE, systemNamespace } from "podferry/policy";
import { keepAddress } from "./keep-address.ts";
import { keepApi } from "./keep-api.ts";
import { keepCorefile } from "./keep-corefile.ts";
import { keepDeployment, mayEndWorkers } from "./keep-deployment.ts";

export default defineFunction({
  on: [
    // The first write makes the system namespace, whose event brings all the rest.
    { side: "host", ...LENT_NAMESPACE, keys: () => ["corefile"] },
    inSystemNamespace(NAMESPACE, () => ["address", "api", "corefile", "deployment"]),
    inSystemNamespace(CONFIG_MAP, () => ["corefile"]),
    inSystemNamespace(DEPLOYMENT, () => ["deployment"]),
    inSystemNamespace(SERVICE, (name) => [name === API_SERVICE ? "api" : "address"]),
    inSystemNamespace(ENDPOINT_SLICE, (name) => (name.startsWith(API_SERVICE) ? ["api"] : [])),
    { side: "host", ...NODE, keys: (event, link) => (mayEndWorkers(event, link) ? ["deployment"] : []) },
  ],
  writes: "host",
  uses: [
    ...[CONFIG_MAP, DEPLOYMENT, SERVICE].map((kind) => ({ ...kind, verbs: ["create" as const, "patch" as const] })),
    { ...ENDPOINT_SLICE, verbs: ["create", "patch", "delete"] },
    { ...POD, verbs: ["list", "patch"] },
  ],
  perLink: true,
  runsFor: ({ dns }) => dns !== undefined,

  handle({ time }, context) {
    switch (context.key) {
      case "address":
        return keepAddress(time, context);
      case "api":
        return keepApi(context);
      case "corefile":
        return keepCorefile(context);
      default:
        return keepDeployment(context);
    }
  },
});

function inSystemNamespace(kind: Kind, keysOf: (name: string) => string[]): Trigger<Link> {
  const keys = ({ data: { metadata } }: CloudEvent, { tenant }: Link): string[] =>
    (metadata.namespace ?? metadata.name) === systemNamespace(tenant) ? keysOf(metadata.name) : [];
  return { side: "host", ...kind, system: true, metadataOnly: true, keys };
}
