import { isDeepStrictEqual } from "node:util";
import { Code } from "@connectrpc/connect";
import { type App, Spec_DesiredState } from "@flyte-apps/shared/api";
import { nodeApp } from "../../support/apps.ts";
import type { Api } from "../../support/client.ts";
import { advance, type Ledger, type Reached } from "./ledger.ts";

export type WriteKind = "run" | "stop" | "delete";

/** Calls one control plane, and holds each answer to all that it had shown or acknowledged when the call began. */
export class CheckedClient {
  /** What the latest watch has made of its events. */
  watched = new Map<string, App>();
  readonly #reached: Reached = new Map();
  readonly #apps: Api["apps"];
  readonly #ledger: Ledger;
  readonly #project: string;

  constructor(apps: Api["apps"], ledger: Ledger, project: string) {
    this.#apps = apps;
    this.#ledger = ledger;
    this.#project = project;
  }

  /** A new process has made no promises. */
  forget(): void {
    this.#reached.clear();
  }

  async write(name: string, kind: WriteKind, step: number): Promise<void> {
    const id = this.#id(name);
    if (kind === "delete") {
      // Kubernetes gives no version for an app that is gone already: see "Limits" in docs/consistency.md.
      const knewOfIt = this.#reached.get(name) >= this.#ledger.birthBefore(name, step);
      await this.#apps.delete({ appId: id });
      if (!knewOfIt) return;
    } else {
      const desiredState = kind === "stop" ? Spec_DesiredState.STOPPED : Spec_DesiredState.ACTIVE;
      const sent = nodeApp(id, { desiredState, profile: { shortDescription: String(step) } });
      this.#ledger.check("Create", name, (await this.#apps.create({ app: sent })).app, step);
    }
    advance(this.#reached, name, step);
  }

  async get(name: string): Promise<App | undefined> {
    const atLeast = this.#reached.get(name);
    const answer = await this.#apps.get({ identifier: { case: "appId", value: this.#id(name) } }).catch((error) => {
      if (error.code !== Code.NotFound) throw error;
    });
    advance(this.#reached, name, this.#ledger.check("Get", name, answer?.app, atLeast));
    return answer?.app;
  }

  async list(): Promise<Map<string, App>> {
    const before = new Map(this.#reached);
    const { apps } = await this.#apps.list({ filterBy: { case: "project", value: { name: this.#project } } });
    const listed = new Map(apps.map((app) => [app.metadata.id.name, app]));
    for (const name of this.#ledger.names) {
      advance(this.#reached, name, this.#ledger.check("List", name, listed.get(name), before.get(name)));
    }
    return listed;
  }

  async watch(signal: AbortSignal): Promise<void> {
    const reached = new Map(this.#reached);
    const watched = new Map<string, App>();
    this.watched = watched;
    const events = this.#apps.watch({ target: { case: "project", value: { name: this.#project } } }, { signal });
    for await (const { event } of events) {
      const before = event.case === "deleteEvent" ? event.value.app : event.value.oldApp;
      const after = event.case === "createEvent" ? event.value.app : event.value.updatedApp;
      const { name } = (after ?? before).metadata.id;
      if (!isDeepStrictEqual(before, watched.get(name))) {
        this.#ledger.violations.push(`Watch sent a ${event.case} of ${name} that does not follow its last event`);
      }
      if (after) watched.set(name, after);
      else watched.delete(name);
      const step = this.#ledger.check("Watch", name, after, reached.get(name));
      for (const marks of [reached, this.#reached]) advance(marks, name, step);
    }
    this.#ledger.violations.push("Watch ended without an error");
  }

  #id(name: string) {
    return { project: this.#project, domain: "dev", name };
  }
}
