import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "@flyte-apps/local-cluster";
import { expect, test } from "vitest";
import { writePythonHook } from "../../packages/local-cluster/src/kubelet/python-hook.ts";
import { scratchFolder } from "../support/servers.ts";
import { ensureVenv } from "./venv.ts";

const python = join(await ensureVenv(), "python");
const [declaredPort, assignedPort] = [await freePort(), await freePort()];

/** Runs a script under the hook, with one secret mounted and a `sitecustomize` of the app's own. */
async function run(script) {
  const folder = scratchFolder();
  mkdirSync(join(folder, "mounts/run/keys"), { recursive: true });
  writeFileSync(join(folder, "mounts/run/keys/token"), "hunter2");
  writeFileSync(join(folder, "sitecustomize.py"), "import sys; sys.customized = True");
  const settings = { declaredPort, assignedPort, mountPaths: ["/run/keys"], mountRoot: join(folder, "mounts") };
  await writePythonHook(join(folder, "hook"), settings);
  const env = { PYTHONPATH: join(folder, "hook") + delimiter + folder };
  const imports = "import glob, os, pathlib, pickle, shutil, socket, sys";
  const { stdout, stderr } = await promisify(execFile)(python, ["-c", `${imports}\n${script}`], { env, cwd: folder });
  return (stdout + stderr).trim();
}

const bind = (kind, host, port) =>
  `s = socket.socket(type=socket.${kind}); s.bind(("${host}", ${port})); print(*s.getsockname())`;

test.for([
  ["moves the declared port, to loopback", bind("SOCK_STREAM", "0.0.0.0", declaredPort), `127.0.0.1 ${assignedPort}`],
  ["leaves UDP alone", bind("SOCK_DGRAM", "127.0.0.1", declaredPort), `127.0.0.1 ${declaredPort}`],
  [
    "leaves Unix sockets alone",
    "s = socket.socket(socket.AF_UNIX); s.bind('s'); s.listen(); print(socket.socket(socket.AF_UNIX).connect_ex('s'))",
    "0",
  ],
  ["resolves names under localhost", "print(socket.getaddrinfo(b'a.LOCALHOST', 1)[0][4])", "('127.0.0.1', 1)"],
  [
    "finds mounted files",
    "print(glob.glob('/run/keys/*'), open(b'/run//keys/token').read())",
    "['/run/keys/token'] hunter2",
  ],
  [
    "keeps shutil working",
    "shutil.copytree('/run/keys', 'c'); print(os.listdir('c')); shutil.rmtree('c')",
    "['token']",
  ],
  ["leaves similar paths alone", "print(pathlib.Path('/run/keys/../keys2/token').exists())", "False"],
  ["keeps open picklable", "print(pickle.loads(pickle.dumps(open)) is open)", "True"],
  ["runs the app's own sitecustomize", "print(sys.customized)", "True"],
])("the hook %s", async ([, script, output]) => {
  expect(await run(script)).toBe(output);
});
