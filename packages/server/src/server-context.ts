import type { ServerConfig } from "./config/schema.ts";
import { OpenStreams } from "./open-streams.ts";
import { createLogger, type Logger } from "./telemetry/logger.ts";
import { Metrics } from "./telemetry/metrics.ts";

/** What the parts of one server process share. */
export interface ServerContext<Config extends ServerConfig = ServerConfig> {
  config: Config;
  logger: Logger;
  metrics: Metrics;
  streams: OpenStreams;
}

export function createServerContext<Config extends ServerConfig>(
  config: Config,
  logger = createLogger(config.apps.server.logLevel),
): ServerContext<Config> {
  const metrics = new Metrics();
  const streams = new OpenStreams(config.apps.server.maxStreams);
  metrics.gauge("open_streams", "Streaming calls in progress", [], (gauge) => gauge.set(streams.size));
  return { config, logger, metrics, streams };
}
