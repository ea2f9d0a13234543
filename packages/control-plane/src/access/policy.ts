import type { DescMessage, DescMethod, MessageShape } from "@bufbuild/protobuf";
import { type AppName, appKey, checkId } from "@flyte-apps/shared";
import {
  type App,
  AppAdminService,
  AppLogsService,
  AppService,
  AuthMetadataService,
  ClusterService,
  DataProxyService,
  IdentityService,
  ImageService,
  ProjectService,
  SecretService,
  TenantService,
} from "@flyte-apps/shared/api";
import { ALL_PROJECTS, type Right } from "./caller.ts";

/** What a request acts on. */
export interface Target {
  /** Names it in the audit log, as sent and so not yet checked. */
  label?: Record<string, string | undefined>;
  /** The project that the caller must have. Throws InvalidArgument for a name that cannot be one. */
  project(): string | typeof ALL_PROJECTS | undefined;
}

export interface Rule {
  /** `nothing` takes calls with no token. */
  needs: Right | "nothing";
  isAudited: boolean;
  targetOf(request: unknown): Target;
}

/** For a call that names no project. If it answers about any, its handler shows the caller's own only. */
const noProject = (): Target => ({ project: () => undefined });

function app(id: AppName | undefined, field: string): Target {
  return { label: { app: id && appKey(id) }, project: () => checkId(id, field).project };
}

function project(name: string): Target {
  return { label: { project: name }, project: () => name };
}

/** A secret outside any project reaches the apps of every one. */
function secretScope({ project = "", domain = "", name = "" }: Partial<AppName> = {}): Target {
  return { label: { secret: appKey({ project, domain, name }) }, project: () => project || ALL_PROJECTS };
}

const inApp = (request: { app?: App }) => app(request.app?.metadata?.id, "metadata.id");
const inAppId = (request: { appId?: AppName }) => app(request.appId, "app_id");

function row(needs: Rule["needs"], isAudited = false) {
  return <I extends DescMessage>(
    method: DescMethod & { input: I },
    targetOf: (request: MessageShape<I>) => Target = noProject,
  ): [DescMethod, Rule] => [method, { needs, isAudited, targetOf }];
}

const needsNoToken = row("nothing");
const needsAnyToken = row("call");
const reads = row("read");
const writes = row("write", true);
/** For a call that changes nothing, but is of use only to those who may. */
const preparesWrite = row("write");

const apps = AppService.method;
const secrets = SecretService.method;
const tenants = TenantService.method;
const admin = AppAdminService.method;

/** Who may call what. A method with no row here is refused to everyone. */
export const POLICY: ReadonlyMap<DescMethod, Rule> = new Map([
  writes(apps.create, inApp),
  writes(apps.update, inApp),
  writes(apps.delete, inAppId),
  reads(apps.get, ({ identifier }) => (identifier.case === "ingress" ? noProject() : app(identifier.value, "app_id"))),
  reads(apps.list, ({ filterBy }) => (filterBy.case === "project" ? project(filterBy.value.name) : noProject())),
  reads(apps.watch, ({ target }) => {
    if (target.case === "appId") return app(target.value, "app_id");
    return target.case === "project" && target.value.name ? project(target.value.name) : noProject();
  }),
  // Both answer Unimplemented.
  reads(apps.updateStatus),
  reads(apps.lease),

  reads(AppLogsService.method.tailLogs, ({ target }) =>
    target.case === "replicaId" ? app(target.value.appId, "replica_id.app_id") : app(target.value, "app_id"),
  ),

  reads(admin.listReplicas, inAppId),
  reads(admin.listVersions, inAppId),
  reads(admin.getRollout, inAppId),
  preparesWrite(admin.plan, (request) => (request.rollback ? inAppId(request.rollback) : inApp(request))),
  writes(admin.deploy, inApp),
  writes(admin.rollback, inAppId),
  writes(admin.restart, inAppId),
  writes(admin.setRolloutPolicy, inAppId),
  writes(admin.promote, inAppId),
  writes(admin.abort, inAppId),
  writes(admin.deleteReplica, ({ replicaId }) => app(replicaId?.appId, "replica_id.app_id")),
  reads(admin.listSecretUses),

  reads(tenants.listTenants, (request) => project(request.project)),
  reads(tenants.getCallers, inAppId),
  writes(tenants.changeCallers, inAppId),
  reads(tenants.getMove, inAppId),
  writes(tenants.moveApp, inAppId),

  writes(secrets.createSecret, ({ id }) => secretScope(id)),
  writes(secrets.updateSecret, ({ id }) => secretScope(id)),
  writes(secrets.deleteSecret, ({ id }) => secretScope(id)),
  reads(secrets.getSecret, ({ id }) => secretScope(id)),
  reads(secrets.listSecrets, secretScope),

  // The SDK asks it before reading logs and secrets too, and the answer is the same for everyone.
  reads(ClusterService.method.selectCluster, ({ resource }) => {
    if (resource.case === "appId" && resource.value.project) return project(resource.value.project);
    return resource.case === "projectId" && resource.value.name ? project(resource.value.name) : noProject();
  }),
  writes(DataProxyService.method.createUploadLocation, (request) => project(request.project)),
  reads(ImageService.method.getImage),

  needsNoToken(AuthMetadataService.method.getOAuth2Metadata),
  needsNoToken(AuthMetadataService.method.getPublicClientConfig),
  needsAnyToken(IdentityService.method.userInfo),
  reads(ProjectService.method.getProject, ({ id }) => project(id)),
  reads(ProjectService.method.listProjects),
]);
