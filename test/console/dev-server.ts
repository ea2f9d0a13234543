import { afterAll } from "vitest";
import { connect } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";

export const idFor = (name: string) => ({ project: "shop", domain: "dev", name });

/** A `dev` server for the tests of one file, and a client that has its first token. */
export async function withDev(tokens?) {
  const server = await launchDev({ config: tokens && { apps: { auth: { tokens } } } });
  afterAll(() => server.stop());
  return { server, api: connect(server.url, { token: tokens?.[0].token }) };
}
