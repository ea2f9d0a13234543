import { randomUUID } from "node:crypto";

import { type Duration, durationMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { type AppName, checkId, invalid } from "@flyte-apps/shared";
import { Move_Phase as Phase, type TenantService } from "@flyte-apps/shared/api";
import { notFound } from "../model/app-errors.ts";
import type { Workload } from "../model/status/workload.ts";
import { moveKeys, moveOf } from "../model/stored/move-state.ts";
import { namespaceIn } from "../model/stored/names.ts";
import { identityLabels, isStopped } from "../model/stored/stored-app.ts";
import { namespaceOf } from "../model/tenancy.ts";
import { leftBehind } from "../move/left-behind.ts";
import { obstacleTo } from "../move/next-step.ts";
import { refusalIn, templateAfterMove } from "../move/template.ts";
import type { Preparation } from "../write/preparation.ts";
import { type Backend, catchUp } from "./call-context.ts";

const PATIENCE_MS = { usual: 600_000, least: 1000, most: 86_400_000 };

export interface MoveBackend extends Backend {
  prepare: Preparation;
  makeNamespace: Preparation;
}

export function moveCalls(backend: MoveBackend): Pick<ServiceImpl<typeof TenantService>, "getMove" | "moveApp"> {
  const { cluster, index, writer, prepare, settings } = backend;
  const hasArrived = (id: AppName, service: KService) => namespaceIn(service, settings) === namespaceOf(id, settings);
  const isDue = (id: AppName, service: KService) => !hasArrived(id, service) && moveOf(service)?.phase !== "leaving";

  function workloadOf(id: AppName): Workload {
    const workload = index.workload(id);
    if (!workload) throw notFound(id);
    return workload;
  }

  async function foresee(id: AppName, workload: Workload, signal: AbortSignal) {
    const { service } = workload;
    const target = cluster.in(namespaceOf(id, settings));
    const cause = obstacleTo(workload, Date.now());
    try {
      const template = await templateAfterMove(id, service, backend, signal);
      const copy = { metadata: { ...service.metadata, namespace: target.namespace }, spec: { template } };
      if (!isStopped(service.metadata)) await prepare({ id, current: service, service: copy, dryRun: true, signal });
      return { cause, leftBehind: await leftBehind({ id, service, template }, target, settings, signal) };
    } catch (error) {
      const refusal = refusalIn(error);
      // A stopped app needs no template until it is started.
      if (isStopped(service.metadata)) return { cause, leftBehind: [`the means to start it. ${refusal}`] };
      return { cause: cause ?? refusal, leftBehind: [] };
    }
  }

  async function report(id: AppName, signal: AbortSignal) {
    const workload = workloadOf(id);
    const { service } = workload;
    const places = { from: namespaceIn(service, settings), to: namespaceOf(id, settings) };
    if (hasArrived(id, service)) {
      const old = index.view.copiesOf(service.metadata.name).find((copy) => moveOf(copy)?.phase === "left");
      return old
        ? { ...places, from: namespaceIn(old, settings), phase: Phase.DRAINING }
        : { ...places, phase: Phase.DONE };
    }
    const state = moveOf(service);
    if (state?.phase === "leaving") return { ...places, phase: Phase.COPYING };
    const foreseen = await foresee(id, workload, signal);
    if (state?.phase !== "failed") return { ...places, ...foreseen, phase: Phase.DUE };
    return { ...places, ...foreseen, phase: Phase.FAILED, cause: state.cause };
  }

  return {
    async getMove({ appId }, context) {
      const id = checkId(appId, "app_id");
      await catchUp(backend, context);
      return { move: await report(id, context.signal) };
    },

    async moveApp({ appId, leaveBehind, patience }, context) {
      const { signal } = context;
      const id = checkId(appId, "app_id");
      const patienceMs = checkPatience(patience);
      await catchUp(backend, context);
      const workload = workloadOf(id);
      const { service } = workload;
      if (!isDue(id, service)) return { move: await report(id, signal) };
      const { cause, leftBehind: missing } = await foresee(id, workload, signal);
      if (cause) throw new ConnectError(cause, Code.FailedPrecondition);
      if (missing.length > 0 && !leaveBehind) {
        // What is missing can be put there only once the namespace exists.
        await backend.makeNamespace({ id, current: service, service, signal });
        const fix = `Provide it in ${namespaceOf(id, settings)}, or move with --leave-behind`;
        throw new ConnectError(`a move would leave behind ${missing.join("; ")}. ${fix}`, Code.FailedPrecondition);
      }
      await writer.patch(
        id,
        ({ service }) => (isDue(id, service) ? leavingPatch(id, service, patienceMs) : undefined),
        signal,
      );
      await index.view.catchUp([], signal);
      return { move: await report(id, signal) };
    },
  };
}

function leavingPatch(id: AppName, { metadata: { resourceVersion } }: KService, patienceMs: number) {
  const annotations = moveKeys({ phase: "leaving", attempt: randomUUID(), patienceMs });
  // The app's two KServices are found by these labels.
  return { metadata: { resourceVersion, labels: identityLabels(id), annotations } };
}

function checkPatience(patience: Duration | undefined): number {
  const ms = patience ? durationMs(patience) : PATIENCE_MS.usual;
  if (ms < PATIENCE_MS.least || ms > PATIENCE_MS.most) throw invalid("patience", "must be from 1 s to 24 h");
  return ms;
}
