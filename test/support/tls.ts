import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";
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

/** A self-signed certificate for 127.0.0.1. Node.js cannot issue one, and these tests need no other program. */
export function writeCertificate() {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const [ecdsaWithSha256, commonName, subjectAltName] = [oid("2a8648ce3d040302"), oid("550403"), oid("551d11")];
  const name = sequence(der(0x31, sequence(commonName, der(0x0c, Buffer.from("test")))));
  const address = sequence(der(0x87, Buffer.from([127, 0, 0, 1])));
  const signed = sequence(
    der(0xa0, integer(2)),
    integer(1),
    sequence(ecdsaWithSha256),
    name,
    sequence(inDays(-1), inDays(1)),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(sequence(subjectAltName, der(0x04, address)))),
  );
  const signature = der(0x03, Buffer.from([0]), sign("sha256", signed, privateKey));
  const ca = new X509Certificate(sequence(signed, sequence(ecdsaWithSha256), signature)).toString();
  const folder = scratchFolder();
  const files = { certFile: join(folder, "tls.crt"), keyFile: join(folder, "tls.key") };
  writeFileSync(files.certFile, ca);
  writeFileSync(files.keyFile, privateKey.export({ type: "pkcs8", format: "pem" }));
  return { ca, files };
}

/** `dev` with its API at `secureUrl`. Its `url` is the metrics port, which answers probes in the clear. */
export async function launchDevWithTls(apps = {}) {
  const { ca, files } = writeCertificate();
  const [metricsPort, apiPort] = [await freePort(), await freePort()];
  const config = { apps: { ...apps, server: { tls: files, metricsPort } } };
  const dev = await launchDev({ port: metricsPort, args: ["--port", String(apiPort)], config });
  return { ...dev, ca, caFile: files.certFile, apiPort, secureUrl: `https://127.0.0.1:${apiPort}` };
}
