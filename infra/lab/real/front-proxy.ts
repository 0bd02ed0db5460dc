import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority } from "../authority.ts";

const CLIENT_NAME = "front-proxy-client";

/** Returns the flags with which an API server tells an aggregated API who is asking. */
export async function writeFrontProxy(folder: string): Promise<string[]> {
  const write = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  // Whoever this authority signs for may speak for any user, so it is not the one that signs for users.
  const authority = await createAuthority("podferry-lab-front-proxy");
  const client = await authority.issue(`CN=${CLIENT_NAME}`);
  return [
    `--proxy-client-cert-file=${write("front-proxy-client.crt", client.cert)}`,
    `--proxy-client-key-file=${write("front-proxy-client.key", client.key)}`,
    `--requestheader-client-ca-file=${write("front-proxy-ca.crt", authority.cert)}`,
    `--requestheader-allowed-names=${CLIENT_NAME}`,
    "--requestheader-username-headers=X-Remote-User",
    "--requestheader-group-headers=X-Remote-Group",
    "--requestheader-extra-headers-prefix=X-Remote-Extra-",
  ];
}
