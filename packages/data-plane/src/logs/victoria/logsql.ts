import { KNATIVE } from "@flyte-apps/kube";
import { formatNanos } from "@flyte-apps/shared";
import { FLYTE_APPS_KEYS } from "../../model/stored/names.ts";
import { literal } from "../filter.ts";
import { KLOG_FIELD } from "../klog.ts";
import { LEVEL_FIELDS, patternsFrom } from "../level.ts";
import { type End, type LogQuery, MAX_RUNS } from "../log-store.ts";

/**
 * The fields that name a line's stream, as the chart tells the collector. Only they can be trusted. A JSON line can
 * overwrite any other field, but the store refuses a line that names one of these a second time.
 */
export const STREAM_FIELDS = {
  namespace: "kubernetes.pod_namespace",
  serviceUid: `kubernetes.pod_labels.${KNATIVE.serviceUid}`,
  revision: `kubernetes.pod_labels.${KNATIVE.revision}`,
  version: `kubernetes.pod_labels.${FLYTE_APPS_KEYS.version}`,
  replica: "kubernetes.pod_name",
  container: "kubernetes.container_name",
  run: "kubernetes.container_id",
};

/** The message that the collector gives a JSON line, whose content it keeps as fields. */
export const NO_MESSAGE = "{}";

// These keep a search within the 16 KiB that the store takes as a query.
const MAX_SEARCH_WORDS = 3;
const MAX_WORD_LENGTH = 40;
const MAX_NAMED_FIELDS = 30;

/** LogsQL reads a string as Go does, and so reads JSON's too. All text in a query passes through here. */
const quoted = (text: string) => JSON.stringify(text.toWellFormed());

/** `fields` are those that `fieldsQuery` has found. Only a search needs them. */
export function linesQuery(query: LogQuery, fields: string[], end: End, limit: number): string {
  const filters = [streamFilter(query), timeFilter(query), levelFilter(query), searchFilter(query, fields)];
  const sort = `sort by (_time${end === "newest" ? " desc" : ""}) limit ${limit}`;
  return `${filters.filter(Boolean).join(" ")} | delete kubernetes.*, _stream_id | ${sort}`;
}

/** The names of the fields into which the collector has taken the app's lines apart. */
export function fieldsQuery(query: LogQuery): string {
  const own = `filter not name:in(_msg, _time, _stream, _stream_id) not name:="kubernetes."*`;
  return `${streamFilter(query)} ${timeFilter(query)} | field_names | ${own} | limit 10000`;
}

export function runsQuery(query: LogQuery): string {
  const stats = "stats by (_stream) min(_time) first_time, max(_time) last_time, count() lines";
  return `${streamFilter(query)} ${timeFilter(query)} | ${stats} | sort by (last_time desc) limit ${MAX_RUNS}`;
}

function streamFilter({ services, replica, container, run, version, revisions }: LogQuery): string {
  const narrowing = Object.entries({ replica, container, run }).filter(([, value]) => value);
  const alternatives = services.flatMap(({ namespace, uid }, at) => {
    const common = { namespace, serviceUid: uid, ...Object.fromEntries(narrowing) };
    if (!version) return [common];
    // A Revision's name meant other pods before a move.
    const ofRevisions = at === 0 ? revisions.map((revision) => ({ ...common, revision })) : [];
    return [{ ...common, version: String(version) }, ...ofRevisions];
  });
  const matcher = ([name, value]: [string, string]) =>
    `${quoted(STREAM_FIELDS[name as keyof typeof STREAM_FIELDS])}=${quoted(value)}`;
  return `{${alternatives.map((fields) => Object.entries(fields).map(matcher).join(",")).join(" or ")}}`;
}

function timeFilter({ since, until }: LogQuery): string {
  return `_time:[${formatNanos(since)}, ${formatNanos(until - 1n)}]`;
}

function levelFilter({ minLevel }: LogQuery): string {
  if (!minLevel) return "";
  const { hints, text, field } = patternsFrom(minLevel);
  const inFields = LEVEL_FIELDS.map((name) => `${quoted(name)}:~${quoted(`(?i)${field}`)}`);
  // The store looks for plain words many times faster than it runs a pattern, so the hints come first.
  return anyOf([`(_msg:~${quoted(hints)} _msg:~${quoted(text)})`, ...inFields]);
}

/** A line that was taken apart passes if each of the search's longest phrases is in some field's name or value. */
function searchFilter({ search }: LogQuery, fields: string[]): string {
  if (!search) return "";
  const inMessage = `_msg:~${inAnyCase(search)}`;
  if (fields.length === 0) return inMessage;
  // The store finds a phrase sooner than its words. In JSON a space is always within a name or value, but not in klog's lines.
  const run = fields.includes(KLOG_FIELD) ? /[\p{L}\p{N}_.-]+/gu : /[\p{L}\p{N}_. -]+/gu;
  const phrases = search.replace(/\\u[0-9a-f]{0,4}|\\./gi, ",").match(run) ?? [];
  const longest = phrases.sort((a, b) => b.length - a.length).slice(0, MAX_SEARCH_WORDS);
  // A search of all fields also finds the words in the pod's name and labels, so it is only the fallback.
  const searched = fields.length <= MAX_NAMED_FIELDS ? fields.map(quoted) : ["*"];
  const conditions = longest.flatMap((whole) => {
    const word = [...whole].slice(0, MAX_WORD_LENGTH).join("");
    const named = fields.filter((name) => name.toLowerCase().includes(word.toLowerCase()));
    if (named.length > MAX_NAMED_FIELDS) return [];
    return anyOf([
      ...named.map((name) => `${quoted(name)}:*`),
      ...searched.map((name) => `${name}:~${inAnyCase(word)}`),
    ]);
  });
  const hasFields = anyOf(searched.map((name) => `${name}:*`));
  return anyOf([inMessage, conditions.length > 0 ? `(${conditions.join(" ")})` : hasFields]);
}

function anyOf(filters: string[]): string {
  return `(${filters.join(" or ")})`;
}

function inAnyCase(text: string): string {
  return quoted(`(?i)${literal(text)}`);
}
