import { type ChildProcessByStdio, spawn } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Writable } from "node:stream";

/** An environment variable that a process passes to all its descendants, even those that leave its group. */
export const MARK = "FLYTE_APPS_PROCESS_MARK";

// Inline, because a bundle has no file to point at. Its input ends when our process does, however that happens.
const SCRIPT = `
const fs = require("node:fs");
const groups = new Set();
const [markPrefix, tempDir, folderPrefix] = process.argv.slice(1);
const kill = (pid) => { try { process.kill(pid, "SIGKILL"); } catch {} };
const environment = (pid) => { try { return fs.readFileSync("/proc/" + pid + "/environ", "latin1"); } catch { return ""; } };
function sweep(mark) {
  if (process.platform !== "linux") return;
  for (let round = 0; round < 10; round++) {
    const marked = fs.readdirSync("/proc").filter((pid) => /^\\d+$/.test(pid) && environment(pid).includes("${MARK}=" + mark));
    if (marked.length === 0) return;
    marked.map(Number).forEach(kill);
  }
}
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
require("node:readline").createInterface({ input: process.stdin })
  .on("line", (line) => {
    const [verb, group, mark] = line.split(" ");
    if (verb === "adopt") groups.add(group);
    else { groups.delete(group); sweep(mark); }
  })
  .on("close", () => {
    for (const group of groups) kill(-group);
    sweep(markPrefix);
    for (const name of fs.readdirSync(tempDir).filter((name) => name.startsWith(folderPrefix))) {
      fs.rmSync(tempDir + "/" + name, { recursive: true, force: true, maxRetries: 3 });
    }
  });
`;

/** A helper process that kills our children's process groups and removes their files when we end, even by SIGKILL. */
export class Reaper {
  readonly #markPrefix = `${randomUUID()}/`;
  readonly #folderPrefix = `flyte-apps-${randomBytes(6).toString("hex")}-`;
  readonly #groups = new Set<number>();
  #helper?: ChildProcessByStdio<Writable, null, null>;

  /** A value for `MARK`. */
  newMark(): string {
    return this.#markPrefix + randomUUID();
  }

  /** A new folder that only this user can enter, and that is removed at the latest when we end. */
  newFolder(): string {
    this.#helper ??= this.#startHelper();
    return mkdtempSync(join(tmpdir(), this.#folderPrefix));
  }

  /** Takes charge of a child that was spawned with `detached`, and so leads a process group. */
  adopt(pid: number): void {
    this.#groups.add(pid);
    this.#tell(`adopt ${pid}`);
  }

  /** Kills whatever a child that has exited left behind. */
  release(pid: number, mark: string): void {
    signalGroup(pid, "SIGKILL");
    this.#groups.delete(pid);
    this.#tell(`release ${pid} ${mark}`);
  }

  async close(): Promise<void> {
    const helper = this.#helper;
    this.#helper = undefined;
    if (helper?.pid) await new Promise((resolve) => helper.once("exit", resolve).stdin.end());
  }

  #tell(line: string): void {
    this.#helper ??= this.#startHelper();
    this.#helper.stdin.write(`${line}\n`);
  }

  #startHelper() {
    const helper = spawn(process.execPath, ["-e", SCRIPT, this.#markPrefix, tmpdir(), this.#folderPrefix], {
      detached: true,
      env: {},
      stdio: ["pipe", "ignore", "ignore"],
    });
    const forget = () => {
      if (this.#helper === helper) this.#helper = undefined;
    };
    helper.on("error", forget).on("exit", forget).stdin.on("error", forget);
    for (const pid of this.#groups) helper.stdin.write(`adopt ${pid}\n`);
    return helper;
  }
}

export function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch {
    // The group has no process left.
  }
}
