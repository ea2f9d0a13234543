import { httpUrl, matching, section, text } from "@flyte-apps/server/config";
import { z } from "zod";

const DURATION = "http_server_request_duration_seconds";

/**
 * How much a counter of Knative's sidecar grew in the window, or all of it if it is new or has been reset. `increase`
 * would not do: it needs two scrapes and misses the first, and the series for a 500 begins with the first such answer.
 */
function growth(metric: string, matcher = ""): string {
  const series = `${metric}{namespace="$namespace",serving_knative_dev_revision="$revision"${matcher}}`;
  const last = `last_over_time(${series}[$window])`;
  return `(${last} - last_over_time(${series}[5m] offset $window) >= 0) or ${last}`;
}

const query = text.refine(
  (value) => value.includes("$revision") && value.includes("$window"),
  "must hold $revision and $window",
);

/** The keys under `internalApps.prometheus`. */
export const prometheusKeys = section({
  url: httpUrl
    .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), "must hold no user or password; set headers instead")
    .optional(),
  headers: z
    .record(matching(/^[\w-]+$/, "a header's name"), matching(/^[ -~]*$/, "printable ASCII"), "must be a map")
    .default({}),
  queries: section({
    requests: query.default(`sum(${growth(`${DURATION}_count`)})`),
    errors: query.default(`sum(${growth(`${DURATION}_count`, ',http_response_status_code=~"5.."')})`),
    refusals: query.default(
      `sum by (http_response_status_code) (${growth(`${DURATION}_count`, ',http_response_status_code=~"4.."')})`,
    ),
    overlong: query.default(
      `sum(${growth(`${DURATION}_count`)}) - sum(${growth(`${DURATION}_bucket`, ',le=~"10|10.0"')})`,
    ),
    latency: query.default(`histogram_quantile(0.95, sum by (le) (${growth(`${DURATION}_bucket`)}))`),
  }).prefault({}),
});
