import type { ServerConfig } from "./config/schema.ts";
import { Buffers } from "./limits/buffers.ts";
import { OpenStreams } from "./limits/open-streams.ts";
import { createLogger, type Logger } from "./telemetry/logger.ts";
import { Metrics } from "./telemetry/metrics.ts";

/** What the parts of one server process share. */
export interface ServerContext<Config extends ServerConfig = ServerConfig> {
  config: Config;
  logger: Logger;
  metrics: Metrics;
  streams: OpenStreams;
  buffers: Buffers;
}

export function createServerContext<Config extends ServerConfig>(
  config: Config,
  logger = createLogger(config.apps.server.logLevel),
): ServerContext<Config> {
  const metrics = new Metrics();
  const streams = new OpenStreams(config.apps.server);
  const buffers = new Buffers(config.apps.server.maxBufferedMegabytes);
  metrics.gauge("open_streams", "Streaming calls in progress", [], (gauge) => gauge.set(streams.size));
  metrics.gauge("buffered_bytes", "Memory held for requests and unread answers", [], (gauge) =>
    gauge.set(buffers.usedBytes),
  );
  return { config, logger, metrics, streams, buffers };
}
