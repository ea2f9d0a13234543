import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile, readlink } from "node:fs/promises";
import { type AddressInfo, connect, createServer } from "node:net";
import { promisify } from "node:util";

export interface Address {
  host: string;
  port: number;
}

/** A port is free until its process binds it, so the system could offer it again meanwhile. */
const recentPorts: number[] = [];

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  if (recentPorts.includes(port)) return freePort();
  if (recentPorts.push(port) > 500) recentPorts.shift();
  return port;
}

/** The loopback address at which `port` accepts TCP. A server told to use "localhost" may have taken either. */
export async function acceptingAddress(port: number): Promise<Address | undefined> {
  for (const host of ["127.0.0.1", "::1"]) {
    const socket = connect({ host, port, signal: AbortSignal.timeout(1000) });
    const accepted = await once(socket, "connect").then(
      () => true,
      () => false,
    );
    socket.on("error", () => {}).destroy();
    if (accepted) return { host, port };
  }
  return undefined;
}

/** Whether `pid` or a descendant listens on `port`. Found without connecting, as the port may be a stranger's. */
export async function listensOn(pid: number, port: number): Promise<boolean> {
  if (process.platform !== "linux") {
    const query = ["-t", "-a", "-g", String(pid), `-iTCP:${port}`, "-sTCP:LISTEN"];
    return promisify(execFile)("lsof", query).then(
      () => true,
      () => false,
    );
  }
  const tables = await Promise.all(["tcp", "tcp6"].map((table) => readOrEmpty(`/proc/net/${table}`)));
  const LISTEN = "0A";
  const sockets = tables
    .flatMap((table) => table.split("\n"))
    .map((row) => row.trim().split(/\s+/))
    .filter(([, local = "", , state]) => state === LISTEN && Number.parseInt(local.slice(-4), 16) === port)
    .map((columns) => `socket:[${columns[9]}]`);
  if (sockets.length === 0) return false;
  for (const member of await processTree(String(pid))) {
    for (const fd of await readdir(`/proc/${member}/fd`).catch(() => [])) {
      if (sockets.includes(await readlink(`/proc/${member}/fd/${fd}`).catch(() => ""))) return true;
    }
  }
  return false;
}

async function processTree(root: string): Promise<string[]> {
  const pids = (await readdir("/proc")).filter((entry) => /^\d+$/.test(entry));
  const stats = await Promise.all(pids.map((pid) => readOrEmpty(`/proc/${pid}/stat`)));
  // After the name in brackets come the state, the parent and the group.
  const links = stats.map((stat) =>
    stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .slice(1, 3),
  );
  const tree = new Set([root]);
  for (const member of tree) for (const [i, pid] of pids.entries()) if (links[i]?.includes(member)) tree.add(pid);
  return [...tree];
}

function readOrEmpty(file: string): Promise<string> {
  return readFile(file, "latin1").catch(() => "");
}
