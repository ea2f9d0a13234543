import { type Cluster, Informer, type KubeSecret, type Selector } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { messageOf } from "@flyte-apps/shared";
import type { Settings } from "../config.ts";
import { contentDigest } from "../model/stored/provided-secret.ts";
import { type SecretName, secretMetadata, secretSelector, storedSecretName } from "../model/stored/stored-secret.ts";

/** All that is kept of a Secret in the home namespace. */
export interface SecretSource {
  /** Undefined for one of the operator's pull secrets. */
  id: SecretName | undefined;
  digest: string;
}

/** Follows the Secrets that tenants get copies of: one watch for the stored ones, and one for each pull secret. */
export class SecretSources {
  readonly #known = new Map<string, SecretSource>();
  readonly #informers: Informer<"secrets">[];

  constructor(home: Cluster, settings: Settings, logger: Logger, onChange: () => void) {
    const selectors: Selector[] = settings.imagePullSecrets.map((name) => ({ fields: { "metadata.name": name } }));
    if (settings.secretMode === "kubernetes") selectors.push(secretSelector());
    this.#informers = selectors.map(
      (selector) =>
        new Informer({
          cluster: home,
          resource: "secrets",
          selector,
          trim: withoutValue,
          onChange: (current, previous) => {
            if (previous) this.#known.delete(previous.metadata.name);
            if (current)
              this.#known.set(current.metadata.name, { id: storedSecretName(current), digest: digestIn(current) });
            onChange();
          },
          onError: (error) =>
            logger.warn({ resource: "secrets", error: messageOf(error) }, "cannot follow the cluster; trying again"),
        }),
    );
  }

  get(name: string): SecretSource | undefined {
    return this.#known.get(name);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#informers.map((informer) => informer.run(signal)));
  }
}

/** kubectl keeps a Secret's whole text in an annotation, so of those only ours stays. */
function withoutValue(secret: KubeSecret): KubeSecret {
  const { name, namespace, uid, resourceVersion } = secret.metadata;
  const id = storedSecretName(secret);
  return {
    metadata: { ...(id && secretMetadata(id)), name, namespace, uid, resourceVersion },
    data: { digest: contentDigest(secret) },
  };
}

function digestIn({ data }: KubeSecret): string {
  return data?.digest ?? "";
}
