// Keeps a ConfigMap on every host for each of a tenant's Widgets.
import { CONFIG_MAP, defineFunction, type Kind, type KubeObject, parseKey } from "podferry";

interface Widget extends KubeObject {
  spec: Record<string, string>;
}

const WIDGET: Kind<Widget> = { apiVersion: "example.test/v1", kind: "Widget" };

export default defineFunction({
  on: [{ side: "tenant", ...WIDGET }],
  writes: "host",
  uses: [{ ...CONFIG_MAP, verbs: ["apply", "delete"] }],

  // The event only says which Widget to look at, so it does no harm if it comes late or twice.
  async handle(_event, { key, tenant, host, target }) {
    const { namespace, name } = parseKey(key);
    const metadata = { namespace, name: `widget-${name}` };
    const { state, object: widget } = await tenant.get(WIDGET, { namespace, name });
    if (widget) return target.apply({ ...CONFIG_MAP, metadata, data: widget.spec });
    if (state === "unknown") return;

    const { object: copy } = await host.get(CONFIG_MAP, metadata);
    if (copy && !(await tenant.get(WIDGET, { namespace, name }, { from: "live" })).object) await target.delete(copy);
  },
});
