import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import { decodeApp } from "@flyte-apps/server";
import { checkEnum, checkIdPart, invalid } from "@flyte-apps/shared";
import {
  type Identifier,
  OverallStatus,
  type SecretIdentifier,
  type SecretService,
  type SecretSpec,
  SecretType,
  type StoredSecretSchema,
} from "@flyte-apps/shared/api";
import { z } from "zod";
import { timestampOf } from "../model/status/read-app.ts";
import { shareOf } from "../model/status/workload.ts";
import { isStopped } from "../model/stored/stored-app.ts";
import { type SecretName, secretsUsedBy } from "../model/stored/stored-secret.ts";
import { SECRET_KEY, SECRET_KEY_RULE } from "../model/translate/secrets.ts";
import type { SecretInfo, SecretStore, SecretValue } from "../secrets/secret-store.ts";
import { type Backend, catchUp, readableBy } from "./call-context.ts";

/** Kubernetes' limit for a Secret. */
const MAX_VALUE_BYTES = 1024 * 1024;
const DEFAULT_LIMIT = 100;

const dockerConfig = z.object({ auths: z.record(z.string(), z.unknown()) });

export function secretService(backend: Backend): ServiceImpl<typeof SecretService> {
  return {
    async createSecret({ id, secretSpec }, { signal }) {
      await storeOf(backend).create(checkName(id), checkValue(secretSpec), signal);
      return {};
    },

    async updateSecret({ id, secretSpec }, { signal }) {
      await storeOf(backend).update(checkName(id), checkValue(secretSpec), signal);
      return {};
    },

    async getSecret({ id }, { signal }) {
      return { secret: toMessage(await storeOf(backend).get(checkName(id), signal), id?.organization) };
    },

    async deleteSecret({ id }, { signal }) {
      await storeOf(backend).delete(checkName(id), signal);
      return {};
    },

    /** The token is the last name of the page before. */
    async listSecrets({ organization, project, domain, limit, token }, { signal }) {
      checkScope({ project, domain }, "");
      if (limit < 0) throw invalid("limit", "must not be negative");
      const all = (await storeOf(backend).list(signal)).sort(byNameAndScope);
      const rest = all.filter(({ id }) => id.project === project && id.domain === domain && id.name > token);
      const page = rest.slice(0, limit || DEFAULT_LIMIT);
      const next = page.length < rest.length ? page.at(-1)?.id.name : "";
      return { secrets: page.map((info) => toMessage(info, organization)), token: next };
    },
  };
}

export async function listSecretUses(backend: Backend, context: HandlerContext) {
  const readable = readableBy(context);
  const all = await storeOf(backend).list(context.signal);
  const visible = all.filter(({ id }) => readable.covers(id));
  await catchUp(backend, context);
  const users = new Map(visible.map(({ objectName }): [string, Identifier[]] => [objectName, []]));
  for (const service of backend.index.view.services()) {
    // In a rollout, or after a failed update, the pods that serve are not the template's.
    const routed = backend.index.view
      .workload(service)
      .revisions.filter(({ metadata }) => shareOf(service, metadata.name) > 0);
    const templates = [service.spec?.template, ...(isStopped(service.metadata) ? [] : routed)];
    for (const objectName of new Set(templates.flatMap(secretsUsedBy))) {
      const record = backend.index.byName(service.metadata.name);
      const id = record && decodeApp(record.bytes).metadata?.id;
      if (id && readable.covers(id)) users.get(objectName)?.push(id);
    }
  }
  return {
    secrets: visible
      .sort(byNameAndScope)
      .map((info) => ({ secret: toMessage(info), apps: users.get(info.objectName) })),
  };
}

function storeOf({ secrets }: Backend): SecretStore {
  if (secrets) return secrets;
  throw new ConnectError(
    "secrets here are Flyte's (internalApps.secretMode is flyte); manage them at Flyte's own endpoint",
    Code.FailedPrecondition,
  );
}

function checkScope({ project, domain }: Omit<SecretName, "name">, prefix: string): void {
  if (project && !domain)
    throw invalid(`${prefix}domain`, "is required with a project: a project's secret is for one domain");
  if (project) checkIdPart(project, `${prefix}project`);
  if (domain) checkIdPart(domain, `${prefix}domain`);
}

function checkName(id: SecretIdentifier | undefined): SecretName {
  if (!id?.name) throw invalid("id.name", "is required");
  // The name is not quoted, in case the value was given in its place.
  if (!SECRET_KEY.test(id.name)) throw invalid("id.name", SECRET_KEY_RULE);
  checkScope(id, "id.");
  return { project: id.project, domain: id.domain, name: id.name };
}

function checkValue(spec: SecretSpec | undefined): SecretValue {
  const bytes = Buffer.from(spec?.value.value ?? "");
  if (bytes.length === 0) throw invalid("secret_spec", "needs a value that is not empty");
  if (bytes.length > MAX_VALUE_BYTES) throw invalid("secret_spec", "the value must be at most 1 MiB");
  checkEnum(SecretType, spec?.type ?? SecretType.GENERIC, "secret_spec.type");
  const isPullSecret = spec?.type === SecretType.IMAGE_PULL_SECRET;
  if (isPullSecret && !isDockerConfig(bytes))
    throw invalid("secret_spec", 'an image pull secret must be a Docker config.json, with "auths"');
  return { bytes, isPullSecret };
}

function isDockerConfig(bytes: Buffer): boolean {
  try {
    return dockerConfig.safeParse(JSON.parse(bytes.toString())).success;
  } catch {
    return false;
  }
}

function byNameAndScope({ id: a }: SecretInfo, { id: b }: SecretInfo): number {
  const part = (["name", "project", "domain"] as const).find((key) => a[key] !== b[key]);
  return part === undefined ? 0 : a[part] < b[part] ? -1 : 1;
}

function toMessage(
  { id, createdAt, isPullSecret }: SecretInfo,
  organization = "",
): MessageInitShape<typeof StoredSecretSchema> {
  return {
    id: { ...id, organization },
    secretMetadata: {
      createdTime: timestampOf(createdAt),
      secretStatus: { overallStatus: OverallStatus.FULLY_PRESENT },
      type: isPullSecret ? SecretType.IMAGE_PULL_SECRET : SecretType.GENERIC,
    },
  };
}
