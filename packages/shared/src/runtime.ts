import type { Config } from "./config/schema.ts";
import { createLogger, type Logger } from "./logger.ts";
import { OpenStreams } from "./server/open-streams.ts";
import { Metrics } from "./telemetry/metrics.ts";

/** What the parts of one server process share. */
export interface Runtime {
  config: Config;
  logger: Logger;
  metrics: Metrics;
  streams: OpenStreams;
}

export function createRuntime(config: Config, logger = createLogger(config.apps.server.logLevel)): Runtime {
  const metrics = new Metrics();
  const streams = new OpenStreams(config.apps.server.maxStreams);
  metrics.gauge("open_streams", "Streaming calls in progress", [], (gauge) => gauge.set(streams.size));
  return { config, logger, metrics, streams };
}
