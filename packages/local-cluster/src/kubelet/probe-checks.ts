import { once } from "node:events";
import { get as getHttp, type IncomingMessage } from "node:http";
import { get as getHttps } from "node:https";
import type { Probe } from "@flyte-apps/kube";
import { messageOf } from "@flyte-apps/shared";
import { AppProcess } from "./app-process.ts";
import type { Launch } from "./launch.ts";
import { type Address, acceptingAddress } from "./ports.ts";
import type { Reaper } from "./reaper.ts";

type HttpGet = NonNullable<Probe["httpGet"]>;

export interface ProbeTarget {
  launch: Launch;
  reaper: Reaper;
  declaredPort: number;
  /** Where the app's own process listens for what it knows as this port, if it does. */
  addressOf(port: number): Promise<Address | undefined>;
}

/** Tries a probe once. Resolves to why it failed, in the kubelet's words, or to undefined if it passed. */
export async function checkProbe(probe: Probe, target: ProbeTarget): Promise<string | undefined> {
  const timeoutSeconds = probe.timeoutSeconds || 1;
  try {
    if (probe.exec) return await checkCommand(probe.exec.command ?? [], timeoutSeconds, target);
    // A named port can only be the declared one, since Knative allows no second.
    const port = Number((probe.httpGet ?? probe.tcpSocket)?.port) || target.declaredPort;
    const address = await target.addressOf(port);
    if (address && probe.httpGet) return await checkHttp(probe.httpGet, timeoutSeconds, address);
    if (address && (await acceptingAddress(address.port))) return undefined;
    return `dial tcp 127.0.0.1:${port}: connect: connection refused`;
  } catch (error) {
    return messageOf(error);
  }
}

async function checkHttp({ path = "/", scheme, httpHeaders = [] }: HttpGet, timeoutSeconds: number, address: Address) {
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);
  const request = (scheme === "HTTPS" ? getHttps : getHttp)({
    ...address,
    path: path.startsWith("/") ? path : `/${path}`,
    headers: {
      "user-agent": "kube-probe",
      ...Object.fromEntries(httpHeaders.map(({ name, value = "" }) => [name, value])),
    },
    agent: false,
    // The kubelet does not check certificates either.
    rejectUnauthorized: false,
    signal,
  });
  try {
    const [{ statusCode = 0 }] = (await once(request, "response")) as [IncomingMessage];
    return statusCode < 400 ? undefined : `HTTP probe failed with statuscode: ${statusCode}`;
  } catch (error) {
    return `Get "${path}": ${signal.aborted ? "context deadline exceeded" : messageOf(error)}`;
  } finally {
    request.on("error", () => {}).destroy();
  }
}

async function checkCommand(command: string[], timeoutSeconds: number, { launch, reaper }: ProbeTarget) {
  const run = await AppProcess.start({ ...launch, command }, reaper);
  const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
  timeout.addEventListener("abort", () => run.signal("SIGKILL"));
  const { exitCode, message = "" } = await run.ended;
  if (exitCode === 0) return undefined;
  return timeout.aborted ? `command timed out after ${timeoutSeconds}s` : message;
}
