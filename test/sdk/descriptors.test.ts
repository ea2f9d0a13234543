import { execFileSync } from "node:child_process";
import { join } from "node:path";
import {
  createFileRegistry,
  createRegistry,
  type DescField,
  type DescFile,
  fromBinary,
  type Registry,
  ScalarType,
} from "@bufbuild/protobuf";
import { FileDescriptorSetSchema, MethodOptions_IdempotencyLevel as Idempotency } from "@bufbuild/protobuf/wkt";
import { AppLogsService, AppService } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { PUBLIC_SERVICES } from "../../packages/control-plane/src/services/public-routes.ts";
import { ensureVenv } from "./venv.ts";

/** What flyteidl2 has and we do not. A binary request carries these through as unknown fields. */
const LEFT_OUT = [
  "flyteidl2.app.Status.materialized_inputs",
  "flyteidl2.common.User.policies",
  "flyteidl2.common.User.roles",
  "flyteidl2.core.Container.data_config",
  "flyteidl2.core.GPUAccelerator.accelerator_model",
  "flyteidl2.core.K8sPod.data_config",
];

const python = join(await ensureVenv(), "python");
const dumped = execFileSync(python, ["-B", join(import.meta.dirname, "python/descriptors.py")], { maxBuffer: 2 ** 24 });
const theirs = createFileRegistry(fromBinary(FileDescriptorSetSchema, dumped));

const withImports = (file: DescFile): DescFile[] => [file, ...file.dependencies.flatMap(withImports)];
const registryOf = (services) => createRegistry(...services.flatMap(({ file }) => withImports(file)));
const flyteTypesIn = (registry) =>
  Array.from(registry, ({ typeName }) => typeName).filter((name) => name.startsWith("flyteidl2."));
const ours = registryOf(PUBLIC_SERVICES);
const TYPE_NAMES = flyteTypesIn(ours);
/** Of the other services we keep only the methods and fields that apps need. */
const APP_TYPE_NAMES = flyteTypesIn(registryOf([AppService, AppLogsService]));

function shapeOf(field: DescField) {
  return {
    number: field.number,
    kind: field.fieldKind,
    type: (field.message ?? field.enum)?.typeName ?? ScalarType[field.scalar ?? 0],
    mapKey: field.fieldKind === "map" && field.mapKey,
    packed: field.fieldKind === "list" && field.packed,
    presence: field.presence,
    oneof: field.oneof?.name,
    jsonName: field.jsonName,
  };
}

/** Every field, enum value and method, by its full name. */
function membersIn(registry: Registry, typeNames = TYPE_NAMES) {
  const members = {};
  for (const typeName of typeNames) {
    for (const field of registry.getMessage(typeName)?.fields ?? [])
      members[`${typeName}.${field.name}`] = shapeOf(field);
    for (const value of registry.getEnum(typeName)?.values ?? []) members[`${typeName}.${value.name}`] = value.number;
    for (const { name, methodKind, input, output, idempotency } of registry.getService(typeName)?.methods ?? [])
      members[`${typeName}.${name}`] = [methodKind, input.typeName, output.typeName, Idempotency[idempotency]];
  }
  return members;
}

const [ourMembers, theirMembers] = [membersIn(ours), membersIn(theirs)];

test("each of our types is one of flyteidl2's, of the same kind", () => {
  expect(TYPE_NAMES).toEqual(
    expect.arrayContaining(["flyteidl2.app.AppLogsService", "flyteidl2.core.Secret.MountType"]),
  );
  expect(TYPE_NAMES.filter((name) => theirs.get(name)?.kind !== ours.get(name)?.kind)).toEqual([]);
});

test("each of our fields, enum values and methods is the same in flyteidl2", () => {
  expect(ourMembers).toEqual(Object.fromEntries(Object.keys(ourMembers).map((name) => [name, theirMembers[name]])));
});

test("of flyteidl2's app API, we leave out only those listed", () => {
  expect(
    Object.keys(membersIn(theirs, APP_TYPE_NAMES))
      .filter((name) => !(name in ourMembers))
      .sort(),
  ).toEqual(LEFT_OUT);
});
