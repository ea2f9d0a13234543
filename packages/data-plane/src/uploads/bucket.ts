import { hash } from "node:crypto";
import {
  GetObjectCommand,
  HeadObjectCommand,
  PutObjectCommand,
  S3Client,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import { Code, ConnectError } from "@connectrpc/connect";
import { messageOf, unavailable } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { SignedUpload, UploadStore } from "./upload-store.ts";

export type BucketSettings = Settings["uploads"] & { bucket: string };

const TIMEOUTS = { connectionTimeout: 2000, requestTimeout: 4000, throwOnRequestTimeout: true };

// No project's name starts with an underscore, so no upload has these keys.
const CLAIMS = "_claims";
const DISCARDED = "_discarded";

/** Amazon answers a conditional PUT with 412 if the object exists, and with 409 if it crossed another write. */
const LOST_RACE = [409, 412];

export function s3Client({ region }: BucketSettings, endpoint: string | undefined): S3Client {
  return new S3Client({
    region,
    endpoint,
    // Other servers seldom have a DNS name for each bucket.
    forcePathStyle: endpoint !== undefined,
    // The default would bind a signed URL to the checksum of an empty body.
    requestChecksumCalculation: "WHEN_REQUIRED",
    maxAttempts: 2,
    requestHandler: TIMEOUTS,
  });
}

/** The address at which that client would ask a bucket. At Amazon it depends on the region and the bucket's name. */
export function bucketUrl(client: S3Client, bucket: string, region: string, endpoint: string | undefined): URL {
  const where = { Bucket: bucket, Region: region, Endpoint: endpoint, ForcePathStyle: endpoint !== undefined };
  return client.config.endpointProvider(where).url;
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof S3ServiceException ? error.$metadata.httpStatusCode : undefined;
}

/**
 * An S3-compatible bucket. Clients send their bytes straight to it.
 *
 * Their PUTs cannot be conditional: Flyte's SDK repeats one whose answer was lost, and would take the 412 for a failure.
 * So our own conditional PUT of a claim settles which content a key is for, and each URL is signed for that content.
 */
export class Bucket implements UploadStore {
  readonly baseUrl: string;
  readonly #settings: BucketSettings;
  readonly #client: S3Client;
  /** A signature covers the host, so it is made for the one that clients use. */
  readonly #signer: S3Client;

  constructor(settings: BucketSettings) {
    this.baseUrl = `s3://${settings.bucket}/${settings.prefix}/`;
    this.#settings = settings;
    this.#client = s3Client(settings, settings.endpoint);
    this.#signer = s3Client(settings, settings.publicEndpoint ?? settings.endpoint);
  }

  /** The SDK must send a file even if it is stored. Two files can be made to share an MD5, so that copy goes elsewhere. */
  async sign(key: string, md5: Buffer, seconds: number): Promise<SignedUpload> {
    // This comes first because it has the clearest error for missing credentials.
    const upload = await this.#presign(key, md5, seconds);
    return (await this.has(key)) ? this.#presign(DISCARDED, md5, seconds) : upload;
  }

  async #presign(key: string, md5: Buffer, seconds: number): Promise<SignedUpload> {
    const ContentMD5 = md5.toString("base64");
    const put = new PutObjectCommand({ ...this.#object(key), ContentMD5 });
    const options = { expiresIn: seconds, signableHeaders: new Set(["content-md5"]) };
    const url = await getSignedUrl(this.#signer, put, options).catch((error) => {
      const fix = "give it a Secret with uploads.existingSecret in the chart, or a service account with a role";
      throw new ConnectError(
        `the data plane has no credentials for the bucket (${messageOf(error)}); ${fix}`,
        Code.FailedPrecondition,
      );
    });
    return { url, headers: { "Content-MD5": ContentMD5 } };
  }

  async has(key: string): Promise<boolean> {
    return (await this.#etagOf(key)) !== undefined;
  }

  /** A stored file may have no claim. Its ETag is its MD5, unless the bucket encrypts with KMS. */
  async claim(key: string, md5: string): Promise<string> {
    const claim = `${CLAIMS}/${hash("sha256", key)}`;
    const holder = (await this.#textOf(claim)) ?? (await this.#etagOf(key));
    if (holder !== undefined) return holder;
    if (await this.createOnce(claim, md5)) return md5;
    const winner = await this.#textOf(claim);
    if (winner === undefined) throw unavailable("another upload of this name is under way; try again");
    return winner;
  }

  /** Writes a small object if there is none of that key, and resolves to whether it did. */
  async createOnce(key: string, text: string): Promise<boolean> {
    try {
      await this.#client.send(new PutObjectCommand({ ...this.#object(key), Body: text, IfNoneMatch: "*" }));
      return true;
    } catch (error) {
      if (LOST_RACE.includes(statusOf(error) ?? 0)) return false;
      throw this.#failure("write to", error);
    }
  }

  #etagOf(key: string): Promise<string | undefined> {
    const head = this.#client.send(new HeadObjectCommand(this.#object(key)));
    return this.#unlessMissing(head.then(({ ETag = "" }) => ETag.replaceAll('"', "")));
  }

  #textOf(key: string): Promise<string | undefined> {
    const get = this.#client.send(new GetObjectCommand(this.#object(key)));
    return this.#unlessMissing(get.then(({ Body }) => Body?.transformToString()));
  }

  async #unlessMissing<T>(read: Promise<T>): Promise<T | undefined> {
    try {
      return await read;
    } catch (error) {
      if (statusOf(error) === 404) return undefined;
      throw this.#failure("read", error);
    }
  }

  /** A store that does not know conditional writes answers 501, which no retry mends. */
  #failure(action: string, error: unknown): ConnectError {
    const status = statusOf(error);
    const problem = `cannot ${action} ${this.baseUrl}: ${status ? `it answered ${status}` : messageOf(error)}`;
    if (!status || (status >= 500 && status !== 501)) return unavailable(problem, error);
    return new ConnectError(`${problem}; \`flyte-apps doctor\` checks the bucket`, Code.FailedPrecondition);
  }

  #object(key: string) {
    return { Bucket: this.#settings.bucket, Key: `${this.#settings.prefix}/${key}` };
  }
}
