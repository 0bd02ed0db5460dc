import type { KubeClient } from "../../shared/kube/mod.ts";
import type { ProgramName } from "../programs/mod.ts";
import type { Server, ServerOptions } from "./server.ts";

/** What a lab provides to the parts that it starts. The lab stops whatever is made through this when it closes. */
export interface Facilities {
  folder: string;
  server(
    name: string,
    program: ProgramName,
    options: Pick<ServerOptions, "args" | "env" | "gid" | "isReady">,
  ): Promise<Server>;
  connect(name: string, kubeconfig: string): KubeClient;
}
