import type { VolumeClaim } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import type { Backing } from "./backing.ts";
import type { Notice } from "./claim-event.ts";

/** What the provisioner gives to each of its steps. */
export interface Driver {
  name: string;
  client: KubeClient;
  backing: Backing;
  made: string[];
  deleted: string[];
  full: ReadonlySet<string>;
  tell(claim: VolumeClaim, notice: Notice): Promise<void>;
}
