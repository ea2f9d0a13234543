import { clone, create } from "@bufbuild/protobuf";
import {
  type App,
  AppSchema,
  AutoscalingConfigSchema,
  type Container,
  ContainerPortSchema,
  ContainerSchema,
  IdentifierSchema,
  IngressConfigSchema,
  KeyValuePairSchema,
  MetaSchema,
  ProfileSchema,
  ReplicasSchema,
  Resources_ResourceName as ResourceName,
  Resources_ResourceEntrySchema,
  ResourcesSchema,
  SpecSchema,
} from "@flyte-apps/shared/api";
import { join, split } from "shlex";
import { idOf } from "../data/app-facts.ts";

export interface EnvRow {
  key: string;
  value: string;
  /** Added in this form, so its value is no secret from whoever looks at it. */
  typed?: boolean;
}

export type Fields = ReturnType<typeof fieldsOf>;
export type TextField = Exclude<keyof Fields, "env" | "private">;
type Changed = (...names: (keyof Fields)[]) => boolean;

const RESOURCES = [
  ["cpu", ResourceName.CPU],
  ["memory", ResourceName.MEMORY],
] as const;

export function fieldsOf(app: App) {
  const { appPayload, profile, autoscaling, ingress } = app.spec ?? {};
  const container = appPayload?.case === "container" ? appPayload.value : create(ContainerSchema);
  const request = (wanted: ResourceName) =>
    container.resources?.requests.find(({ name }) => name === wanted)?.value ?? "";
  return {
    ...idOf(app),
    description: profile?.shortDescription ?? "",
    image: container.image,
    command: join(container.command),
    args: join(container.args),
    port: String(container.ports[0]?.containerPort ?? ""),
    cpu: request(ResourceName.CPU),
    memory: request(ResourceName.MEMORY),
    env: container.env.map(({ key, value }): EnvRow => ({ key, value })),
    min: String(autoscaling?.replicas?.min ?? ""),
    max: String(autoscaling?.replicas?.max ?? ""),
    private: ingress?.private ?? false,
  };
}

/** A copy of `base` in which only the fields that the user changed are written. */
export function applyFields(base: App, fields: Fields): App {
  const before = fieldsOf(base);
  const changed: Changed = (...names) =>
    names.some((name) => JSON.stringify(fields[name]) !== JSON.stringify(before[name]));
  const app = clone(AppSchema, base);
  if (changed("project", "domain", "name")) {
    const id = { project: fields.project.trim(), domain: fields.domain.trim(), name: fields.name.trim() };
    app.metadata ??= create(MetaSchema);
    app.metadata.id = { ...(app.metadata.id ?? create(IdentifierSchema)), ...id };
  }
  const spec = app.spec ?? create(SpecSchema);
  if (changed(...(Object.keys(fields) as (keyof Fields)[]))) app.spec = spec;
  if (changed("description"))
    spec.profile = { ...(spec.profile ?? create(ProfileSchema)), shortDescription: fields.description };
  if (changed("private")) spec.ingress = { ...(spec.ingress ?? create(IngressConfigSchema)), private: fields.private };
  if (changed("min", "max")) {
    spec.autoscaling ??= create(AutoscalingConfigSchema);
    spec.autoscaling.replicas = create(ReplicasSchema, {
      min: wholeNumber("Min replicas", fields.min, 2 ** 31 - 1),
      max: wholeNumber("Max replicas", fields.max, 2 ** 31 - 1),
    });
  }
  if (changed("image", "command", "args", "port", "cpu", "memory", "env")) {
    if (spec.appPayload.case !== "container") spec.appPayload = { case: "container", value: create(ContainerSchema) };
    applyToContainer(spec.appPayload.value, fields, changed);
  }
  return app;
}

function applyToContainer(container: Container, fields: Fields, changed: Changed): void {
  if (changed("image")) container.image = fields.image.trim();
  if (changed("command")) container.command = words("Command", fields.command);
  if (changed("args")) container.args = words("Arguments", fields.args);
  if (changed("env")) container.env = fields.env.map(({ key, value }) => create(KeyValuePairSchema, { key, value }));
  if (changed("port")) {
    const [first = create(ContainerPortSchema), ...others] = container.ports;
    const containerPort = wholeNumber("Port", fields.port, 65_535);
    container.ports = containerPort ? [{ ...first, containerPort }, ...others] : others;
  }
  for (const [field, name] of RESOURCES) {
    if (!changed(field)) continue;
    const value = fields[field].trim();
    container.resources ??= create(ResourcesSchema);
    container.resources.requests = container.resources.requests.filter((request) => request.name !== name);
    if (value) container.resources.requests.push(create(Resources_ResourceEntrySchema, { name, value }));
  }
}

function wholeNumber(label: string, text: string, max: number): number {
  if (!/^\d*$/.test(text.trim()) || Number(text) > max)
    throw new Error(`${label}: must be a whole number up to ${max}`);
  return Number(text);
}

function words(label: string, text: string): string[] {
  try {
    return split(text);
  } catch (cause) {
    throw new Error(`${label}: has an unclosed quote or ends in a backslash`, { cause });
  }
}
