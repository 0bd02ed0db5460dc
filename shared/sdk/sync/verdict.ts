import type { Kind, KubeObject, ObjectName } from "../../k8s/mod.ts";
import { involved } from "../../policy/mod.ts";
import { boundedMessage, kindToken, type Refusal, SYNC_VERDICT } from "../../protocol/mod.ts";
import type { LinkContext } from "../contract.ts";
import { fenced } from "../fenced.ts";

/** How a function on the host tells the tenant why it cannot do its work for one object. */
export interface Verdict {
  /** A function in the tenant, such as a sync's `events` part, makes it an Event on `about`, which is the tenant's object. */
  emit(refusal: Refusal, about: KubeObject): Promise<void>;
  retract(): Promise<void>;
}

export async function verdictOn(kind: Kind, { namespace, name }: ObjectName, context: LinkContext): Promise<Verdict> {
  const metadata = { namespace, name: `${kindToken(kind)}.${name}` };
  const verdict = await fenced(SYNC_VERDICT, metadata, context.host, context);
  return {
    emit: ({ reason, message }, about) =>
      verdict.emit({ ...SYNC_VERDICT, metadata, about: involved(about), reason, message: boundedMessage(message) }),
    async retract() {
      if (verdict.current) await verdict.retract();
    },
  };
}
