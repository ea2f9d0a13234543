import { create } from "@bufbuild/protobuf";
import { checkEnum, invalid, Reach } from "@flyte-apps/shared";
import { type ListRequest, type ListResponse, ListResponseSchema, Sort_Direction } from "@flyte-apps/shared/api";
import { z } from "zod";
import { encodedField, preEncoded } from "../rpc/pre-encoded.ts";
import type { AppRecord } from "../watch/app-record.ts";
import { predicatesOf } from "./filters.ts";
import { indexAfter, type Order, type SortedApps, type SortValues } from "./sorted-apps.ts";

const DEFAULT_LIMIT = 100;
const MAX_LIMIT = 1000;
/** gRPC clients refuse messages over 4 MiB unless told otherwise. */
const MAX_PAGE_BYTES = 3 * 1024 * 1024;

const SORT_KEYS = new Map<string, keyof SortValues>([
  ["name", "name"],
  ["created_at", "createdAt"],
  ["updated_at", "updatedAt"],
]);

/** Names the last app of a page by its values, so it holds on any replica and after that app is gone. */
const pageToken = z.object({
  order: z.string(),
  key: z.string(),
  name: z.string(),
  createdAt: z.number(),
  updatedAt: z.number(),
});

export interface AppPage {
  apps: AppRecord[];
  token: string;
  total: number;
}

export function listApps(sorted: SortedApps, request: ListRequest, readable = Reach.EVERYWHERE): AppPage {
  const predicates = predicatesOf(request);
  if (!readable.isEverywhere) predicates.push((app) => readable.covers(app));
  const passes = (app: AppRecord) => predicates.every((holds) => holds(app));
  const order = orderOf(request);
  const orderName = order.map(({ field, ascending }) => (ascending ? field : `-${field}`)).join();
  const { filterBy } = request;
  const projects = filterBy.case === "project" ? [filterBy.value.name] : readable.onlyProjects;
  const all = projects ? sorted.ofProjects(projects, order) : sorted.in(order);
  const limit = Math.min(request.request?.limit || DEFAULT_LIMIT, MAX_LIMIT);
  const given = request.request?.token;

  const apps: AppRecord[] = [];
  let bytes = 0;
  let token = "";
  for (
    let at = given ? indexAfter<SortValues>(all, order, readToken(given, orderName)) : 0;
    at < all.length && !token;
    at++
  ) {
    const app = all[at] as AppRecord;
    if (!passes(app)) continue;
    const last = apps.at(-1);
    bytes += app.bytes.length;
    if (last && (apps.length === limit || bytes > MAX_PAGE_BYTES)) token = writeToken(last, orderName);
    else apps.push(app);
  }
  const total = request.includeTotalCount ? all.reduce((count, app) => (passes(app) ? count + 1 : count), 0) : 0;
  return { apps, token, total };
}

/** Joins the page from the apps' stored bytes. */
export function listResponse({ apps, token, total }: AppPage, json: boolean): ListResponse {
  const fields = encodedField(
    ListResponseSchema.field.apps,
    apps.map(({ bytes }) => bytes),
  );
  return preEncoded(ListResponseSchema, fields, json, create(ListResponseSchema, { token, totalCount: BigInt(total) }));
}

function orderOf({ request }: ListRequest): Order {
  const sorts = request?.sortByFields.length ? request.sortByFields : request?.sortBy?.key ? [request.sortBy] : [];
  const order: Order = [];
  for (const { key, direction } of sorts) {
    const field = SORT_KEYS.get(key);
    if (!field) throw invalid("request.sort_by_fields.key", `must be one of ${[...SORT_KEYS.keys()].join(", ")}`, key);
    checkEnum(Sort_Direction, direction, "request.sort_by_fields.direction");
    if (!order.some((earlier) => earlier.field === field))
      order.push({ field, ascending: direction === Sort_Direction.ASCENDING });
  }
  const [first = { field: "name", ascending: true } as const, ...rest] = order;
  return [first, ...rest, { field: "key", ascending: first.ascending }];
}

function writeToken({ key, name, createdAt, updatedAt }: SortValues, order: string): string {
  return Buffer.from(JSON.stringify({ order, key, name, createdAt, updatedAt })).toString("base64url");
}

function readToken(token: string, order: string): SortValues {
  try {
    const point = pageToken.parse(JSON.parse(Buffer.from(token, "base64url").toString()));
    if (point.order === order) return point;
  } catch {
    // Every kind of bad token gets the one answer below.
  }
  throw invalid("request.token", "is not from an earlier page of a List with this sort order");
}
