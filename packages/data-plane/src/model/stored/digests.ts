import type { KService, PodContainer, Revision, RevisionTemplate } from "@flyte-apps/kube";
import { z } from "zod";
import { readJson } from "./annotations.ts";
import type { KeyPatch } from "./key-patch.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";

// A list of digests has one for each container and then each init container, which is empty where there is none.

const pinSchema = z.object({ digests: z.array(z.string()) });

export function digestsOf(revision: Revision | undefined): string[] | undefined {
  const { containerStatuses = [], initContainerStatuses = [] } = revision?.status ?? {};
  const digests = [...containerStatuses, ...initContainerStatuses].map(
    ({ imageDigest }) => imageDigest?.split("@")[1] ?? "",
  );
  return digests.some(Boolean) ? digests : undefined;
}

/** Those that the newest version must run, whatever its images' tags have come to mean. */
export function pinnedDigests({ metadata }: KService): string[] | undefined {
  return readJson(metadata, FLYTE_APPS_KEYS.digests, pinSchema)?.digests;
}

export function digestKeys(digests: string[] | undefined): KeyPatch {
  return { [FLYTE_APPS_KEYS.digests]: digests ? JSON.stringify({ digests }) : null };
}

/** Knative takes an image that has a digest as it is, whatever its tag has come to mean. */
export function withDigests(template: RevisionTemplate, digests: string[] | undefined): RevisionTemplate {
  const { containers, initContainers } = template.spec;
  if (digests?.length !== containers.length + (initContainers?.length ?? 0)) return template;
  const pin = (list: PodContainer[], offset: number) =>
    list.map((container, at) => {
      const digest = digests[offset + at];
      return digest ? { ...container, image: `${container.image?.split("@")[0]}@${digest}` } : container;
    });
  const pinned = {
    containers: pin(containers, 0),
    ...(initContainers && { initContainers: pin(initContainers, containers.length) }),
  };
  return { ...template, spec: { ...template.spec, ...pinned } };
}
