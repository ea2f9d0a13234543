import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { DeleteObjectCommand, PutBucketLifecycleConfigurationCommand } from "@aws-sdk/client-s3";
import { freePort } from "@flyte-apps/local-cluster";
import { afterAll, afterEach, expect, test } from "vitest";
import { READER, startBucket, WRITER } from "../support/bucket.ts";
import { connect } from "../support/client.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { startKubeApi } from "../support/kube-api.ts";
import { runToEnd } from "../support/run-to-end.ts";
import { launchControlPlane, launchDataPlane, MAIN, servedAt } from "../support/servers.ts";
import { codeScenarios } from "./code-scenarios.ts";
import { NO_TELEMETRY, pathWithSdk, SCOPE, startSdk } from "./sdk.ts";

// The stand-in's pods inherit it.
process.env.PATH = await pathWithSdk();
const [kube, bucket, port] = await Promise.all([startKubeApi(), startBucket(), freePort()]);
const knative = await startKnativeStandIn({ kube, namespace: "flyte" });
await kube.request("POST", "/api/v1/namespaces/flyte/secrets", { metadata: { name: "reader" }, stringData: READER });
const uploads = { ...bucket.settings, podSecret: "reader" };
const config = {
  internalApps: { ...NO_TELEMETRY, ...servedAt(knative.gatewayPort), apiUrl: `http://127.0.0.1:${port}`, uploads },
};
const dataPlane = await launchDataPlane(kube.kubeconfig, { config, env: WRITER });
const controlPlane = await launchControlPlane(dataPlane.url, { port });
const [api, sdk] = [connect(controlPlane.url), await startSdk(controlPlane.url)];
afterEach(() => expect(sdk.strays.splice(0), "calls to other hosts").toEqual([]));
afterAll(async () => {
  sdk.close();
  await controlPlane.stop();
  await dataPlane.stop();
  await knative.close();
  await Promise.all([kube.close(), bucket.close()]);
});

const removeUpload = (url) =>
  bucket.client.send(new DeleteObjectCommand({ Bucket: "code", Key: url.replace("s3://code/", "") }));
codeScenarios({ api, sdk, removeUpload });

test("a signed URL takes only its own content, under its own name, while it lasts", async () => {
  const request = { ...SCOPE, filename: "a.txt", contentMd5: hash("md5", "right", "buffer") };
  const { signedUrl, headers } = await api.dataProxy.createUploadLocation(request);
  const put = async (url, body, sent = headers) => (await fetch(url, { method: "PUT", body, headers: sent })).status;
  expect(await put(signedUrl, "wrong")).toBe(400);
  expect(await put(signedUrl, "wrong", { "Content-MD5": hash("md5", "wrong", "base64") })).toBe(403);
  expect(await put(signedUrl, "wrong", {})).toBe(403);
  expect(await put(signedUrl.replace(SCOPE.project, "other"), "right")).toBe(403);
  expect(await put(signedUrl, "right")).toBe(200);
  const brief = await api.dataProxy.createUploadLocation({ ...request, expiresIn: { seconds: 1n } });
  await sleep(2100);
  expect(await put(brief.signedUrl, "right")).toBe(403);
});

test("doctor checks the bucket, its lifecycle rules and the pods' Secret", async () => {
  const doctor = async (credentials, changes = {}) => {
    const variables = Object.entries({ ...uploads, ...changes }).map(([key, value]) => [
      `FLYTE_INTERNAL_APPS_UPLOADS_${key.replace(/[A-Z]/, "_$&").toUpperCase()}`,
      value,
    ]);
    const env = { KUBECONFIG: kube.kubeconfig, ...credentials, ...Object.fromEntries(variables) };
    const findings = JSON.parse((await runToEnd(process.execPath, [MAIN, "doctor", "--json"], { env })).stdout);
    return findings
      .filter(({ subject }) => subject.includes("bucket"))
      .map(({ level, message }) => `${level}: ${message}`);
  };
  expect(await doctor(WRITER)).toEqual(Array(3).fill(expect.stringMatching(/^ok/)));
  expect(await doctor({})).toContainEqual(expect.stringMatching(/^skip: no credentials/));
  expect(await doctor(READER)).toContainEqual("fail: a signed upload got status 403");
  expect(await doctor(WRITER, { bucket: "nope", podSecret: "none" })).toEqual([
    "fail: nope does not exist",
    expect.stringMatching(/^fail: flyte has no Secret none/),
  ]);
  const Rules = [{ ID: "tidy", Status: "Enabled", Filter: { Prefix: "uploads/" }, Expiration: { Days: 30 } }];
  await bucket.client.send(
    new PutBucketLifecycleConfigurationCommand({ Bucket: "code", LifecycleConfiguration: { Rules } }),
  );
  expect(await doctor(WRITER)).toContainEqual(expect.stringMatching(/^warn: the lifecycle rule .* deletes uploads/));
});
