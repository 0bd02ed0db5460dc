// A kubelet and containerd change much of the machine that they run on. In here, all of that is a private copy.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { basename } from "node:path";
import { UsageError } from "../../../shared/model/errors.ts";
import { type Exit, onPath, scratchFolder, startChild } from "../../programs/mod.ts";
import { HOST_API_ADDRESS, LAB_ADDRESS } from "./network.ts";

/** How the sandbox is known from outside. */
export interface Sandbox {
  /** A process in its network namespace. */
  pid: string;
  /** The control group under which its containers go. */
  cgroup: string;
  /** Volumes are mounted in it, so it is removed only from outside, where a removal cannot reach into them. */
  folder: string;
}

const VARIABLE = "PODFERRY_LAB_SANDBOX";
const TOOLS = { unshare: "util-linux", nsenter: "util-linux", ip: "iproute2" };

/** What a kubelet would write to the kernel if it did not find it there. Plain files stand in for these. */
const KERNEL_SETTINGS = {
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/keys/root_maxbytes": 25_000_000,
};

/** Both programs write under these, whatever their config says. */
const COVERED_FOLDERS = ["/run", "/var/lib", "/var/log"];

// This shell is the namespace's first process: it reaps containerd's shims, and every container dies with it.
const FURNISH = [
  "set -e",
  'PATH="$PATH:/usr/sbin:/sbin"',
  "mount --make-rshared /",
  ...COVERED_FOLDERS.map((folder) => `mount -t tmpfs podferry ${folder}`),
  ...Object.entries(KERNEL_SETTINGS).map(([name, value]) => {
    const file = `/run/${basename(name)}`;
    return `echo ${value} >${file}; mount --bind ${file} /proc/sys/${name}`;
  }),
  "ip link set lo up",
  "ip link add lab type bridge",
  ...[LAB_ADDRESS, HOST_API_ADDRESS].map((address) => `ip address add ${address}/32 dev lab`),
  "ip link set lab up",
  '"$@" || exit',
].join("\n");

const ENTER = `export ${VARIABLE}=$$
exec unshare --net --mount --propagation private --pid --fork --kill-child --mount-proc sh -c "$@"`;

// Control groups belong to no namespace. The pipe closes however podferry ends, and a group can go once it is empty.
const SWEEP = `read _
for try in $(seq 100); do
  left=
  for group in /sys/fs/cgroup/"$1" /sys/fs/cgroup/*/"$1"; do
    [ ! -d "$group" ] || find "$group" -depth -type d -exec rmdir {} + || left=yes
  done
  [ "$left" ] || break
  sleep 0.1
done`;

/** The sandbox that this process runs in, if it does. */
export function currentSandbox(): Sandbox | undefined {
  const [pid, folder] = [process.env[VARIABLE], tmpdir()];
  return pid && process.ppid === 1 ? { pid, cgroup: basename(folder), folder } : undefined;
}

export function requireSandboxSupport(): void {
  if (process.platform !== "linux" || process.getuid?.() !== 0) {
    throw new UsageError("--real-node needs root on Linux, as a kubelet does: use sudo, or leave the flag out");
  }
  for (const [tool, source] of Object.entries(TOOLS)) {
    if (onPath(tool, ["/usr/sbin", "/sbin"]).length === 0) {
      throw new UsageError(`--real-node needs the program ${tool}: install ${source}`);
    }
  }
}

/** Runs a command in new network, mount and process namespaces, until it ends or the signal aborts. Leaves nothing. */
export async function runInSandbox(command: string[], signal: AbortSignal): Promise<Exit> {
  signal.throwIfAborted();
  const scratch = scratchFolder("podferry-real-");
  const cgroup = basename(scratch.path);
  const sweeper = spawn("/bin/sh", ["-c", SWEEP, "podferry", cgroup], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const swept = once(sweeper, "exit");
  try {
    const child = startChild("/bin/sh", ["-c", ENTER, "podferry", FURNISH, "podferry", ...command], {
      env: { TMPDIR: scratch.path, XDG_RUNTIME_DIR: scratch.path, XDG_STATE_HOME: scratch.path },
      onOutput: (text, stream) => process[stream].write(text),
    });
    signal.addEventListener("abort", () => child.signal("SIGKILL"));
    return await child.exited;
  } finally {
    sweeper.stdin.end();
    await swept;
    await scratch.remove();
  }
}
