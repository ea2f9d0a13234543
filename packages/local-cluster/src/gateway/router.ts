import { conditionOf, type KService } from "@flyte-apps/kube";
import type { Notifier } from "@flyte-apps/shared";
import type { Autoscaler } from "../knative/autoscaler.ts";
import type { Reconciler } from "../knative/reconciler.ts";
import { type RequestLimits, requestLimitsOf } from "../knative/request-limits.ts";
import { isReady, podFailure } from "../knative/revision-status.ts";
import { isClusterLocal } from "../knative/service-status.ts";
import type { Kubelet } from "../kubelet/kubelet.ts";
import type { Address } from "../kubelet/ports.ts";
import { GatewayError } from "./gateway-error.ts";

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

  /** Those of the Revision that has the traffic, or that is about to. */
  limits(name: string, audience: Audience): RequestLimits {
    const service = this.#service(name, audience);
    const routed = this.#reconciler.watched.revisionsOf(service).find(isReady);
    return requestLimitsOf(routed?.spec ?? service.spec?.template.spec);
  }

  /** Waits for a ready pod with room. The request counts as load on it and on its Revision until `done` aborts. */
  async acquire(name: string, audience: Audience, done: AbortSignal): Promise<Address> {
    const { watched } = this.#reconciler;
    const countUntilDone = (release: () => void) => done.addEventListener("abort", release, { once: true });
    let counted: Autoscaler | undefined;
    for (; ; await this.#changed.next(done)) {
      done.throwIfAborted();
      const service = this.#service(name, audience);
      const revisions = watched.revisionsOf(service);
      const revision = revisions.find(isReady);
      const awaited = revision ?? revisions[0];
      const pods = awaited ? watched.podsOf(awaited) : [];
      if (revision) {
        const autoscaler = this.#reconciler.autoscalerOf(service, revision);
        if (autoscaler !== counted) countUntilDone(autoscaler.track());
        counted = autoscaler;
        const { concurrency } = requestLimitsOf(revision.spec);
        const ready = pods
          .map((pod) => this.#kubelet.runnerOf(pod))
          .filter((runner) => runner?.readyAddress && runner.inFlight < concurrency);
        const turn = this.#turns.get(autoscaler) ?? 0;
        const runner = ready[turn % ready.length];
        if (runner?.readyAddress) {
          this.#turns.set(autoscaler, turn + 1);
          countUntilDone(runner.track());
          // Another request may be waiting for this one's place.
          countUntilDone(() => this.#changed.notify());
          return runner.readyAddress;
        }
      }
      const state = conditionOf(awaited, "Ready");
      const failures = pods.map(podFailure);
      if (state?.status === "False" || (failures.length > 0 && failures.every(Boolean))) {
        throw new GatewayError(503, `The app ${name} cannot start. Its status and logs say why.`);
      }
    }
  }

  #service(name: string, audience: Audience): KService {
    const [service] = this.#reconciler.watched.services.ofService(name);
    if (service && (audience === "internal" || !isClusterLocal(service))) return service;
    throw new GatewayError(404, `No ${audience === "public" ? "public " : ""}app named ${name} is running.`);
  }
}
