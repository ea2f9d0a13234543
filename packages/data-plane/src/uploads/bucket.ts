import { HeadObjectCommand, PutObjectCommand, S3Client, S3ServiceException } from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import { Code, ConnectError } from "@connectrpc/connect";
import { messageOf, unavailable } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import type { SignedUpload, UploadStore } from "./upload-store.ts";

export type BucketSettings = Settings["uploads"] & { bucket: string };

const TIMEOUTS = { connectionTimeout: 2000, requestTimeout: 4000, throwOnRequestTimeout: true };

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

export function statusOf(error: unknown): number | undefined {
  return error instanceof S3ServiceException ? error.$metadata.httpStatusCode : undefined;
}

/** An S3-compatible bucket. Clients send their bytes straight to it. */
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

  async sign(key: string, md5: Buffer, seconds: number): Promise<SignedUpload> {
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
    return (await this.md5Of(key)) !== undefined;
  }

  /** The ETag of a file that came in one PUT is its MD5, unless the bucket encrypts with KMS. */
  async md5Of(key: string): Promise<string | undefined> {
    try {
      const { ETag = "" } = await this.#client.send(new HeadObjectCommand(this.#object(key)));
      return ETag.replaceAll('"', "");
    } catch (error) {
      const status = statusOf(error);
      if (status === 404) return undefined;
      const problem = `cannot read ${this.baseUrl}: ${status ? `it answered ${status}` : messageOf(error)}`;
      if (!status || status >= 500) throw unavailable(problem, error);
      throw new ConnectError(`${problem}; \`flyte-apps doctor\` checks the bucket`, Code.FailedPrecondition);
    }
  }

  #object(key: string) {
    return { Bucket: this.#settings.bucket, Key: `${this.#settings.prefix}/${key}` };
  }
}
