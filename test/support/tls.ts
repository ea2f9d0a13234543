import { generateKeyPairSync, randomUUID, sign, X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "@flyte-apps/local-cluster";
import { launchDev, scratchFolder } from "./servers.ts";

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const oid = (hex: string) => der(0x06, Buffer.from(hex, "hex"));
const integer = (value: number) => der(0x02, Buffer.from([value]));
const inDays = (days: number) =>
  der(0x17, Buffer.from(new Date(Date.now() + days * 86_400_000).toISOString().replace(/^\d\d|[-:T]|\.\d+/g, "")));

const [ECDSA_WITH_SHA256, COMMON_NAME] = [oid("2a8648ce3d040302"), oid("550403")];
const [SUBJECT_ALT_NAME, BASIC_CONSTRAINTS] = [oid("551d11"), oid("551d13")];

/** Node.js cannot issue a certificate, and these tests need no other program. Without an issuer it is self-signed. */
function issue(subject: string, extension: Buffer, issuer?) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const name = sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, Buffer.from(subject)))));
  const signed = sequence(
    der(0xa0, integer(2)),
    integer(1),
    sequence(ECDSA_WITH_SHA256),
    issuer?.name ?? name,
    sequence(inDays(-1), inDays(1)),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(extension)),
  );
  const signature = der(0x03, Buffer.from([0]), sign("sha256", signed, issuer?.privateKey ?? privateKey));
  const pem = new X509Certificate(sequence(signed, sequence(ECDSA_WITH_SHA256), signature)).toString();
  return { name, privateKey, pem };
}

export function newAuthority() {
  const isAuthority = sequence(der(0x01, Buffer.from([255])));
  return issue(randomUUID(), sequence(BASIC_CONSTRAINTS, der(0x04, isAuthority)));
}

/** A certificate for `host` alone, or else for 127.0.0.1. It is self-signed unless an `authority` is given. */
export function writeCertificate({ host = "", authority = undefined, folder = scratchFolder() } = {}) {
  const altName = host ? der(0x82, Buffer.from(host)) : der(0x87, Buffer.from([127, 0, 0, 1]));
  const { pem, privateKey } = issue("test", sequence(SUBJECT_ALT_NAME, der(0x04, sequence(altName))), authority);
  const files = { certFile: join(folder, "tls.crt"), keyFile: join(folder, "tls.key") };
  // The key comes first, as a reader takes a changed certificate for the sign that both are new.
  writeFileSync(files.keyFile, privateKey.export({ type: "pkcs8", format: "pem" }));
  writeFileSync(files.certFile, pem);
  return { ca: authority?.pem ?? pem, files };
}

/** `dev` with its API at `secureUrl`. Its `url` is the metrics port, which answers probes in the clear. */
export async function launchDevWithTls(apps = {}) {
  const { ca, files } = writeCertificate();
  const [metricsPort, apiPort] = [await freePort(), await freePort()];
  const config = { apps: { ...apps, server: { tls: files, metricsPort } } };
  const dev = await launchDev({ port: metricsPort, args: ["--port", String(apiPort)], config });
  return { ...dev, ca, caFile: files.certFile, apiPort, secureUrl: `https://127.0.0.1:${apiPort}` };
}
