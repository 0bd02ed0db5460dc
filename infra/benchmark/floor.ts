import { follow, KubeClient } from "../../shared/kube/mod.ts";
import { NODE, POD } from "../../shared/model/mod.ts";

/** The least that any syncer must do: one create and one status write a pod. It has no bus, no retry and no safety. */
export async function runFloor(tenantKubeconfig: string, hostKubeconfig: string): Promise<void> {
  const tenant = KubeClient.connect({ name: "tenant", kubeconfig: tenantKubeconfig });
  const host = KubeClient.connect({ name: "host", kubeconfig: hostKubeconfig });
  const options = { signal: new AbortController().signal };
  const forwarded = new Set<string>();
  await Promise.all([
    follow(tenant, POD, options, {
      changed({ metadata: { namespace, name, labels }, spec }) {
        if (forwarded.has(name)) return;
        forwarded.add(name);
        const copy = { ...POD, metadata: { namespace, name, labels }, spec };
        void host.create(copy, { discard: true });
      },
    }),
    follow(host, POD, options, {
      changed(pod) {
        if (pod.status?.phase === "Running")
          void tenant.patch(pod, { status: pod.status }, { subresource: "status", discard: true });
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
