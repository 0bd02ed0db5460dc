import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { chmod, mkdir, rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../shared/diagnostics/mod.ts";
import type { Download, Package } from "./catalog.ts";
import { runToEnd } from "./run-to-end.ts";
import type { Installation, Source } from "./source.ts";

const GO_ARCH: Record<string, string> = { x64: "amd64", arm64: "arm64", ppc64: "ppc64le", s390x: "s390x" };

export function releaseSource({ downloads }: Package): Source | undefined {
  const arch = GO_ARCH[process.arch];
  const files = arch && downloads?.({ os: process.platform, arch });
  if (!files) return undefined;
  return {
    name: "the makers' release",
    async install(installation) {
      await mkdir(join(installation.prefix, "bin"), { recursive: true });
      for (const file of files) await installFile(file, installation);
    },
  };
}

async function installFile({ url, checksumUrl, program, member }: Download, installation: Installation): Promise<void> {
  const { prefix, scratch, progress, signal } = installation;
  const name = basename(url);
  const expected = checksumOf(name, await (await get(checksumUrl, signal)).text());
  if (!expected) throw new Error(`${checksumUrl} has no SHA-256 for ${name}`);

  progress(`  downloading ${url}`);
  const actual = await save(await get(url, signal), join(scratch, name));
  if (actual !== expected) throw new Error(`${url} has the SHA-256 ${actual}, but its makers publish ${expected}`);

  if (member) await runToEnd("tar", ["-xf", name, member], { cwd: scratch, signal });
  const installed = join(prefix, "bin", program);
  await rename(join(scratch, member ?? name), installed);
  await chmod(installed, 0o755);
}

async function get(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((error: Error) => {
    throw new Error(`cannot reach ${url}: ${messageOf(error.cause ?? error)}`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status} ${response.statusText}`);
  return response;
}

/** Returns the SHA-256 of what it saved. */
async function save({ body }: Response, file: string): Promise<string> {
  const hash = createHash("sha256");
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of body ?? []) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(hashed, createWriteStream(file));
  return hash.digest("hex");
}

function checksumOf(name: string, checksums: string): string | undefined {
  const lines = [...checksums.matchAll(/^([0-9a-f]{64})(?:[ *]+(\S+))?\s*$/gm)];
  return lines.find(([, , file]) => file === undefined || basename(file) === name)?.[1];
}
