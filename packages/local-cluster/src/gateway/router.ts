import { conditionOf, type KService } from "@flyte-apps/kube";
import type { Notifier } from "@flyte-apps/shared";
import type { Autoscaler } from "../knative/autoscaler.ts";
import type { Reconciler } from "../knative/reconciler.ts";
import { isReady, podFailure } from "../knative/revision-status.ts";
import { isClusterLocal } from "../knative/service-status.ts";
import type { Kubelet } from "../kubelet/kubelet.ts";
import type { Address } from "../kubelet/ports.ts";
import { Refusal } from "./refusal.ts";

const DEFAULT_TIMEOUT_SECONDS = 300;

/** Who calls: the public, or other apps, which also reach what is cluster-local. */
export type Audience = "public" | "internal";

/** Finds a process for each request, as Knative's ingress and activator do. */
export class Router {
  readonly #reconciler: Reconciler;
  readonly #kubelet: Kubelet;
  readonly #changed: Notifier;
  readonly #turns = new WeakMap<Autoscaler, number>();

  constructor(reconciler: Reconciler, kubelet: Kubelet, changed: Notifier) {
    this.#reconciler = reconciler;
    this.#kubelet = kubelet;
    this.#changed = changed;
  }

  timeoutMs(name: string, audience: Audience): number {
    return (this.#service(name, audience).spec?.template.spec.timeoutSeconds || DEFAULT_TIMEOUT_SECONDS) * 1000;
  }

  /** Waits for a ready pod. The request counts as load on it and on its Revision until `done` aborts. */
  async acquire(name: string, audience: Audience, done: AbortSignal): Promise<Address> {
    const { observed } = this.#reconciler;
    const countUntilDone = (release: () => void) => done.addEventListener("abort", release, { once: true });
    let counted: Autoscaler | undefined;
    for (; ; await this.#changed.next(done)) {
      done.throwIfAborted();
      const service = this.#service(name, audience);
      const revisions = observed.revisionsOf(service);
      const revision = revisions.find(isReady);
      const pods = revisions.slice(0, 1).flatMap((latest) => observed.podsOf(revision ?? latest));
      if (revision) {
        const autoscaler = this.#reconciler.autoscalerOf(service, revision);
        if (autoscaler !== counted) countUntilDone(autoscaler.track());
        counted = autoscaler;
        const ready = pods
          .map((pod) => this.#kubelet.runnerOf(pod))
          .filter((runner) => runner?.address && !runner.stopping);
        const turn = this.#turns.get(autoscaler) ?? 0;
        const runner = ready[turn % ready.length];
        if (runner?.address) {
          this.#turns.set(autoscaler, turn + 1);
          countUntilDone(runner.track());
          return runner.address;
        }
      }
      const state = conditionOf(revision ?? revisions[0], "Ready");
      const failures = pods.map(podFailure);
      if (state?.status === "False" || (failures.length > 0 && failures.every(Boolean))) {
        throw new Refusal(503, `The app ${name} cannot start. Its status and logs say why.`);
      }
    }
  }

  #service(name: string, audience: Audience): KService {
    const [service] = this.#reconciler.observed.services.of(name);
    if (service && (audience === "internal" || !isClusterLocal(service))) return service;
    throw new Refusal(404, `No ${audience === "public" ? "public " : ""}app named ${name} is running.`);
  }
}
