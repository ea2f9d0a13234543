import { Readable } from "node:stream";
import { GetObjectCommand, ListObjectsV2Command, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { expect, test } from "vitest";
import { hostAndPort, type Scene } from "./scene.ts";

/** An S3 client with an app's own endpoint and key, whose requests leave from that app's pod. */
function bucketOf({ env, send }) {
  expect(env.FLYTE_AWS_ACCESS_KEY_ID, "the app got no key to the bucket").toBeDefined();
  async function handle({ hostname, port, method, path, query, headers, body }) {
    const target = hostAndPort(`${hostname}:${port ?? 80}`);
    const answer = await send({ ...target, method, path: `${path}?${new URLSearchParams(query)}`, headers, body });
    if (answer.error) throw new Error(`${hostname} gave ${answer.error}`);
    const { status: statusCode, text } = answer;
    return { response: { statusCode, headers: answer.headers, body: Readable.from([Buffer.from(text)]) } };
  }
  const client = new S3Client({
    endpoint: env.FLYTE_AWS_ENDPOINT,
    region: env.AWS_REGION,
    credentials: { accessKeyId: env.FLYTE_AWS_ACCESS_KEY_ID, secretAccessKey: env.FLYTE_AWS_SECRET_ACCESS_KEY },
    forcePathStyle: true,
    requestChecksumCalculation: "WHEN_REQUIRED",
    requestHandler: { handle },
  });
  const at = (url: string) => ({ Bucket: new URL(url).hostname, Key: new URL(url).pathname.slice(1) });
  return {
    read: async (url) => (await client.send(new GetObjectCommand(at(url)))).Body.transformToString(),
    write: (url, Body) => client.send(new PutObjectCommand({ ...at(url), Body })),
    list: (url) => client.send(new ListObjectsV2Command({ Bucket: at(url).Bucket, Prefix: at(url).Key })),
  };
}

const DENIED = { name: "AccessDenied" };
const dataOf = ({ rawDataPath }) => `${rawDataPath}/isolation.txt`;

export function codeTests(scene: () => Scene): void {
  test("an app reads its own tenant's code, and writes its own data", async () => {
    const { victim, intruders } = scene();
    for (const agent of [victim, ...intruders]) {
      const bucket = bucketOf(agent);
      expect(await bucket.read(agent.codeUrl)).toBe(agent.code);
      await bucket.write(dataOf(agent), "own");
      expect(await bucket.read(dataOf(agent))).toBe("own");
    }
  });

  test("an app cannot read, list or overwrite another tenant's code or data", async () => {
    const { victim, intruders } = scene();
    const allUploads = victim.codeUrl.slice(0, victim.codeUrl.indexOf(victim.project));
    for (const bucket of intruders.map(bucketOf)) {
      for (const url of [victim.codeUrl, dataOf(victim)]) {
        await expect(bucket.read(url)).rejects.toMatchObject(DENIED);
        await expect(bucket.write(url, "theirs")).rejects.toMatchObject(DENIED);
        await expect(bucket.list(url)).rejects.toMatchObject(DENIED);
      }
      await expect(bucket.list(allUploads)).rejects.toMatchObject(DENIED);
    }
  });

  test("an app cannot be deployed with another tenant's code", async () => {
    const { api, appOf, victim, intruders } = scene();
    for (const intruder of intruders) {
      const app = appOf(intruder, "copycat", { args: ["--tgz", victim.codeUrl] });
      await expect(api.apps.create({ app })).rejects.toThrow("was not uploaded for");
    }
  });
}
