// What each action of people and clusters does. One whose object is not there does nothing.
import { NODE, POD, SERVICE } from "../../shared/k8s/mod.ts";
import { MOST_LISTED_CHANGES } from "../../shared/protocol/mod.ts";
import type { Kubelet } from "./kubelet.ts";
import type { Operator } from "./operator.ts";
import type { PodWork, ServiceWork, WidgetWork } from "./schedule.ts";
import { NODE_NAME } from "./setting.ts";
import type { Tenant } from "./tenant.ts";
import { WIDGET } from "./widget.ts";

export interface Target {
  tenant: Tenant;
  which: number;
  /** Higher than that of any earlier action. */
  revision: number;
}

const FORCE = { gracePeriodSeconds: 0 };

/** The second pod mounts a ConfigMap. */
export function podWork({ tenant, which, revision }: Target, kubelet: Kubelet): Record<PodWork, () => unknown> {
  const { cluster, host } = tenant;
  const name = `pod-${which}`;
  const pod = tenant.own(POD, name);
  const hostPod = tenant.onHost(POD, name);
  return {
    "create pod": () => {
      if (!pod) tenant.createPod(name, which === 1);
    },
    "replace pod": () => {
      if (pod) void cluster.delete(pod, FORCE);
      tenant.createPod(name, which === 1);
    },
    "delete pod": () => pod && cluster.delete(pod),
    "force-delete pod": () => pod && cluster.delete(pod, FORCE),
    "relabel pod": () => pod && cluster.patch(pod, relabelling(revision)),
    "restart container": () => hostPod && kubelet.restart(hostPod),
    "finish host pod": () => hostPod && kubelet.finish(hostPod),
    "evict host pod": () => hostPod && host.delete(hostPod),
    "force-delete host pod": () => hostPod && host.delete(hostPod, FORCE),
    "relabel node": () => host.patch({ ...NODE, metadata: { name: NODE_NAME } }, relabelling(revision)),
    "change config": () => tenant.setConfig(revision),
  };
}

export function widgetWork({ tenant, which, revision }: Target, operator: Operator): Record<WidgetWork, () => unknown> {
  const { cluster, host } = tenant;
  const name = `widget-${which}`;
  const source = tenant.own(WIDGET, name);
  const copy = tenant.onHost(WIDGET, name);
  return {
    "create widget": () => {
      if (!source) tenant.createWidget(name, revision);
    },
    "replace widget": () => {
      if (source) void cluster.delete(source);
      tenant.createWidget(name, revision);
    },
    "change widget": () => source && cluster.patch(source, { ...relabelling(revision), spec: { size: revision } }),
    // A new generation with an earlier one's spec, which the copy may still have.
    "reset widget": () => source && cluster.patch(source, { ...relabelling(revision), spec: { size: 0 } }),
    "relabel widget": () => source && cluster.patch(source, relabelling(revision)),
    "delete widget": () => source && cluster.delete(source),
    "delete copy": () => copy && host.delete(copy),
    "report status": () => copy && operator.reportAgain(copy),
  };
}

export function serviceWork({ tenant, which, revision }: Target): Record<ServiceWork, () => unknown> {
  const name = `service-${which}`;
  const source = tenant.own(SERVICE, name);
  const copy = tenant.onHost(SERVICE, name);
  return {
    "set service": () => tenant.setService(name, revision),
    // More changes than a set lists, of which the first is to this Service.
    "set many services": () => {
      tenant.setService(name, revision);
      for (let count = 0; count < MOST_LISTED_CHANGES; count++) tenant.setService("busy", revision * 100 + count);
    },
    "delete service": () => source && tenant.cluster.delete(source),
    "delete service's copy": () => copy && tenant.host.delete(copy),
    "edit service's copy": () => copy && tenant.host.patch(copy, { spec: { ports: [{ port: 0 }] } }),
  };
}

function relabelling(revision: number): object {
  return { metadata: { labels: { revision: String(revision) } } };
}
