import pLimit from "p-limit";
import { NODE, POD } from "../../shared/k8s/mod.ts";
import { follow, KubeClient } from "../../shared/kube/mod.ts";

/** With no bound, a burst would pay for a new connection for most requests. */
const AT_ONCE = 64;

/** The least that any syncer must do: one create and one status write a pod. It has no bus, no retry and no safety. */
export async function runFloor(tenantKubeconfig: string, hostKubeconfig: string): Promise<void> {
  const tenant = KubeClient.connect({ name: "tenant", kubeconfig: tenantKubeconfig });
  const host = KubeClient.connect({ name: "host", kubeconfig: hostKubeconfig });
  const options = { signal: new AbortController().signal };
  const toHost = pLimit(AT_ONCE);
  const toTenant = pLimit(AT_ONCE);
  const forwarded = new Set<string>();
  await Promise.all([
    follow(tenant, POD, options, {
      changed({ metadata: { namespace, name, labels }, spec }) {
        if (forwarded.has(name)) return;
        forwarded.add(name);
        const copy = { ...POD, metadata: { namespace, name, labels }, spec };
        void toHost(() => host.create(copy, { discard: true }));
      },
    }),
    follow(host, POD, options, {
      changed(pod) {
        if (pod.status?.phase !== "Running") return;
        void toTenant(() => tenant.patch(pod, { status: pod.status }, { subresource: "status", discard: true }));
      },
    }),
    follow(host, NODE, options, {
      changed({ metadata: { name }, status }) {
        const mirror = { ...NODE, metadata: { name }, status };
        tenant.create(mirror).catch(() => {});
      },
    }),
  ]);
}
