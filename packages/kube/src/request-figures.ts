/** What one Revision answered during a window. */
export interface Figures {
  requests: number;
  /** Answers with a 5xx status. */
  errors: number;
  /** The 95th percentile. */
  latencyMs?: number;
}

/** Windows that end at `start`, and then every `stepMs` up to `end`. Times are in milliseconds since 1970. */
export interface Windows {
  windowMs: number;
  start: number;
  end: number;
  stepMs: number;
}

/** Gives a Revision's figures by the time at which each window ends, leaving out those with no requests. */
export type FigureSource = (revision: string, windows: Windows) => Promise<Map<number, Figures>>;
