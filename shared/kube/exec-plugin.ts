import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import process from "node:process";
import type { ClusterEntry, ExecEntry } from "./kubeconfig.ts";

/** Long enough for a plugin that has its user sign in through a browser. */
const TIMEOUT_MS = 120_000;

export interface ExecCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** Asks a credential plugin. `KubeConfig`'s own runner sets no `KUBERNETES_EXEC_INFO`, and has no deadline. */
export async function runExecPlugin(
  exec: ExecEntry,
  cluster: ClusterEntry,
  signal: AbortSignal,
): Promise<ExecCredential> {
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? await clusterInfo(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec }),
  };
  const output = await new Promise<string>((resolve, reject) => {
    const options = { env, signal, timeout: TIMEOUT_MS };
    const plugin = execFile(exec.command, exec.args ?? [], options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (error.code === "ENOENT") reject(pluginError(exec, `is not installed. ${exec.installHint ?? ""}`));
      else reject(pluginError(exec, `failed (${error.code ?? error.signal}): ${stderr.slice(-500)}`));
    });
    // A plugin asks its user to sign in here, and then waits for that.
    plugin.stderr?.on("data", (text) => process.stderr.write(text));
    plugin.stdin?.end();
  });
  const credential = parseCredential(output);
  if (credential?.token || credential?.clientCertificateData) return credential;
  throw pluginError(exec, "printed no ExecCredential with a token or a certificate");
}

/** The parser's error is dropped, because its message would quote the output, and so the token. */
function parseCredential(output: string): ExecCredential | undefined {
  try {
    return JSON.parse(output).status;
  } catch {
    return undefined;
  }
}

async function clusterInfo({ extensions, "certificate-authority": caFile, ...cluster }: ClusterEntry): Promise<object> {
  return {
    ...cluster,
    ...(caFile && { "certificate-authority-data": await readFile(caFile, "base64") }),
    config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}

function pluginError({ command }: ExecEntry, what: string): Error {
  return new Error(`the credential plugin ${command} ${what}`);
}
