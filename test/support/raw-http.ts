import { once } from "node:events";
import { type RequestOptions, request } from "node:http";
import { text } from "node:stream/consumers";

export const GET_PATH = "/flyteidl2.app.AppService/Get";

/** One HTTP/1.1 request. Unlike fetch, it sends any header as given, Host included. */
export async function rawHttp(url: string, { body, ...options }: RequestOptions & { body?: string } = {}) {
  const [response] = await once(request(url, { agent: false, ...options }).end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

export function postJson(url: string, message: object, headers = {}) {
  const body = JSON.stringify(message);
  return rawHttp(url, { method: "POST", body, headers: { "content-type": "application/json", ...headers } });
}
