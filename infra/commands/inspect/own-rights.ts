import type { KubeClient } from "../../../shared/kube/mod.ts";
import type { Permission } from "../rbac/mod.ts";
import { withTimeout } from "./scope.ts";

const GROUP = "authorization.k8s.io/v1";
/** No Role is in this namespace, so its rules are those of the whole cluster. */
const NO_NAMESPACE = "podferry-no-namespace";

interface Rule {
  verbs: string[];
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
}

/** What a client's credentials may do. It caches each answer, so make a new one to see a change. */
export class OwnRights {
  readonly #client: KubeClient;
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** The permissions that are lacking, each with the verbs that are. */
  async lacking(needed: Permission[]): Promise<Permission[]> {
    const lacking: Permission[] = [];
    for (const permission of needed) {
      const answers = await Promise.all(permission.verbs.map((verb) => this.#isAllowed(permission, verb)));
      const verbs = permission.verbs.filter((_, at) => !answers[at]);
      if (verbs.length > 0) lacking.push({ ...permission, verbs });
    }
    return lacking;
  }

  /** One request lists RBAC's rules. A cloud's own authoriser may allow more, so it is asked about the rest. */
  async #isAllowed({ group, resource: path, namespace, name }: Permission, verb: string): Promise<boolean> {
    const listing = { namespace: namespace ?? NO_NAMESPACE };
    const { resourceRules } = await this.#review<{ resourceRules?: Rule[] }>("SelfSubjectRulesReview", listing);
    const allows = ({ verbs, apiGroups, resources, resourceNames }: Rule): boolean =>
      covers(verbs, verb) &&
      covers(apiGroups, group) &&
      covers(resources, path) &&
      (!resourceNames?.length || (name !== undefined && resourceNames.includes(name)));
    if (resourceRules?.some(allows)) return true;
    const [resource, subresource] = path.split("/");
    const resourceAttributes = { verb, group, resource, subresource, namespace, name };
    return (await this.#review<{ allowed: boolean }>("SelfSubjectAccessReview", { resourceAttributes })).allowed;
  }

  async #review<Status>(kind: string, spec: object): Promise<Status> {
    const key = JSON.stringify(spec);
    const path = `/apis/${GROUP}/${kind.toLowerCase()}s`;
    const body = { apiVersion: GROUP, kind, spec };
    const answer =
      this.#answers.get(key) ?? this.#client.request("POST", path, { body, repeatable: true, ...withTimeout() });
    this.#answers.set(key, answer);
    return ((await answer) as { status: Status }).status;
  }
}

export function covers(allowed: string[] | undefined, wanted: string): boolean {
  return allowed?.some((each) => each === wanted || each === "*") ?? false;
}
