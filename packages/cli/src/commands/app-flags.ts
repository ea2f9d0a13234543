import { clone, create } from "@bufbuild/protobuf";
import { type AppName, appKey, quote, SetupError } from "@flyte-apps/shared";
import {
  type App,
  AppSchema,
  AutoscalingConfigSchema,
  type Container,
  ContainerPortSchema,
  ContainerSchema,
  IngressConfigSchema,
  KeyValuePairSchema,
  ProfileSchema,
  ReplicasSchema,
  Resources_ResourceName as ResourceName,
  Resources_ResourceEntrySchema,
  ResourcesSchema,
  type Spec,
  SpecSchema,
} from "@flyte-apps/shared/api";

export interface AppFlags {
  image?: string;
  command?: string[];
  env?: string[];
  unsetEnv?: string[];
  port?: number;
  cpu?: string;
  memory?: string;
  minReplicas?: number;
  maxReplicas?: number;
  description?: string;
  visibility?: "public" | "private";
}

const CONTAINER_FLAGS = ["image", "command", "env", "unsetEnv", "port", "cpu", "memory"] as const;
const SPEC_FLAGS = ["minReplicas", "maxReplicas", "description", "visibility"] as const;

export function hasAppFlags(flags: AppFlags): boolean {
  return [...CONTAINER_FLAGS, ...SPEC_FLAGS].some((name) => flags[name] !== undefined);
}

/** The current app, or an empty one, with only what the flags name changed. */
export function appFromFlags(id: AppName, current: App | undefined, flags: AppFlags): App {
  if (!current && !flags.image) throw new SetupError(`${appKey(id)} does not exist; creating it needs --image`);
  const app = current ? clone(AppSchema, current) : create(AppSchema, { metadata: { id } });
  app.status = undefined;
  app.spec ??= create(SpecSchema, { appPayload: { case: "container", value: create(ContainerSchema) } });
  const payload = app.spec.appPayload;
  if (payload.case === "container") editContainer(payload.value, flags);
  else if (CONTAINER_FLAGS.some((name) => flags[name] !== undefined))
    throw new SetupError(`${appKey(id)} has a pod spec; edit what \`get -o yaml\` prints, and deploy that file`);
  editSpec(app.spec, flags);
  return app;
}

function editContainer(container: Container, flags: AppFlags): void {
  container.image = flags.image ?? container.image;
  if (flags.command) Object.assign(container, { command: flags.command, args: [] });
  if (flags.port !== undefined)
    container.ports = [create(ContainerPortSchema, { containerPort: flags.port, name: container.ports[0]?.name })];
  container.env = container.env.filter(({ key }) => !flags.unsetEnv?.includes(key));
  for (const pair of flags.env ?? []) setVariable(container, pair);
  setRequest(container, ResourceName.CPU, flags.cpu);
  setRequest(container, ResourceName.MEMORY, flags.memory);
}

function setVariable({ env }: Container, pair: string): void {
  const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (!key) throw new SetupError(`--env must be KEY=VALUE (got ${quote(pair)})`);
  const known = env.findLast((variable) => variable.key === key);
  if (known) known.value = value;
  else env.push(create(KeyValuePairSchema, { key, value }));
}

function setRequest(container: Container, name: ResourceName, value: string | undefined): void {
  if (value === undefined) return;
  container.resources ??= create(ResourcesSchema);
  const known = container.resources.requests.find((entry) => entry.name === name);
  if (known) known.value = value;
  else container.resources.requests.push(create(Resources_ResourceEntrySchema, { name, value }));
}

function editSpec(spec: Spec, { minReplicas, maxReplicas, description, visibility }: AppFlags): void {
  if (minReplicas !== undefined || maxReplicas !== undefined) {
    spec.autoscaling ??= create(AutoscalingConfigSchema);
    spec.autoscaling.replicas ??= create(ReplicasSchema);
    const { replicas } = spec.autoscaling;
    Object.assign(replicas, { min: minReplicas ?? replicas.min, max: maxReplicas ?? replicas.max });
  }
  if (description !== undefined) {
    spec.profile ??= create(ProfileSchema);
    spec.profile.shortDescription = description;
  }
  if (visibility === "private") spec.ingress ??= create(IngressConfigSchema);
  if (visibility && spec.ingress) spec.ingress.private = visibility === "private";
}
