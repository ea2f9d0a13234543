import { type Cluster, type ControllerRevision, hasStatus, KNATIVE, type Page } from "@flyte-apps/kube";
import { unlessAborted } from "@flyte-apps/shared";

/** Keeps a request's URL within the 8 KiB that proxies commonly take. */
const MAX_NAMES = 100;
/** A request on a dead connection must not hold up other creates. */
const MAX_WAIT_MS = 100;

/** One request, for the names that have gathered until it is sent. */
interface Question {
  names: string[];
  isSent: boolean;
  answer: Promise<Page<ControllerRevision> | undefined>;
}

/**
 * Asks the API server's memory whether a KService name has history records. Every create does, and the API server goes
 * through all of a namespace's records to answer. So the creates that come while one question is out share the next.
 */
export class RecordProbe {
  readonly #home: Cluster;
  /** By namespace. */
  readonly #lastQuestions = new Map<string, Question>();

  constructor(home: Cluster) {
    this.#home = home;
  }

  /** The answer may lag, and so still count a deleted app's records. */
  async mayHaveRecords(namespace: string, name: string): Promise<boolean> {
    const last = this.#lastQuestions.get(namespace);
    const question = last && !last.isSent && last.names.length < MAX_NAMES ? last : this.#askAfter(last, namespace);
    question.names.push(name);
    const page = await question.answer;
    return (
      !!page && (!!page.continue || page.items.some(({ metadata }) => metadata.labels?.[KNATIVE.service] === name))
    );
  }

  #askAfter(previous: Question | undefined, namespace: string): Question {
    const ask = async () => {
      await (previous && unlessAborted(previous.answer, AbortSignal.timeout(MAX_WAIT_MS)).catch(() => {}));
      question.isSent = true;
      try {
        const labels = { [KNATIVE.service]: question.names };
        return await this.#home.in(namespace).list("controllerrevisions", { labels }, { mayLag: true });
      } catch (error) {
        // We have no rights in a tenant's namespace until its first deploy has made it.
        if (!hasStatus(error, 403) || namespace === this.#home.namespace) throw error;
        return undefined;
      } finally {
        if (this.#lastQuestions.get(namespace) === question) this.#lastQuestions.delete(namespace);
      }
    };
    const question: Question = { names: [], isSent: false, answer: ask() };
    this.#lastQuestions.set(namespace, question);
    return question;
  }
}
