import { join } from "node:path";
import { freePort } from "../programs/mod.ts";
import type { Facilities } from "./facilities.ts";
import { acceptsConnections } from "./server.ts";

/** Starts a one-member etcd on loopback, and returns its URL. */
export async function startEtcd(facilities: Facilities): Promise<string> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const peerUrl = `http://127.0.0.1:${await freePort()}`;
  const etcd = await facilities.server("etcd", "etcd", {
    args: [
      "--name=lab",
      `--data-dir=${join(facilities.folder, "etcd")}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=lab=${peerUrl}`,
      "--unsafe-no-fsync", // The data is thrown away, so no write needs to wait for the disk.
    ],
    // Without this, etcd 3.4 refuses to start on Arm.
    env: process.arch === "arm64" ? { ETCD_UNSUPPORTED_ARCH: "arm64" } : {},
    isReady: () => acceptsConnections(port),
  });
  await etcd.start();
  return url;
}
