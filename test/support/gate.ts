import { AUDIENCE } from "./oidc-issuer.ts";
import { WEB_CLIENT } from "./oidc-provider.ts";

export const ACCOUNTS = {
  alice: { groups: ["red team"], email: "alice@example.com", email_verified: true },
  bob: { groups: ["blue team"] },
};

const STATIC_RIGHTS = {
  red: { projects: ["red"] },
  blue: { projects: ["blue"] },
  caller: { projects: ["red"], callOnly: "true" },
  "Zoë|100%": { readOnly: "true" },
};
export const tokenOf = (subject: string) => `static-token-of-${Buffer.from(subject).toString("hex")}`;
export const bearer = (subject: string) => `Bearer ${tokenOf(subject)}`;

/** The `apps` section of a control plane whose gate admits ACCOUNTS by their groups, and the static tokens above. */
export function gateConfig(issuer: string, loginUrl: string, { gate = {}, oidc = {} } = {}) {
  const tokens = Object.entries(STATIC_RIGHTS).map(([subject, it]) => ({ subject, token: tokenOf(subject), ...it }));
  const rules = ["red", "blue"].map((project) => ({ claim: "groups", value: `${project} team`, projects: [project] }));
  const client = { clientId: WEB_CLIENT.id, clientSecret: WEB_CLIENT.secret };
  return {
    auth: { tokens, oidc: { issuer, audience: AUDIENCE, rules, ...oidc } },
    gate: { enabled: "true", loginUrl, sessionSecret: "seals the sessions of these tests", ...client, ...gate },
  };
}

/**
 * Gives the fake data plane an app of the project "red" at `hosts`. Knative knows it as NAME.flyte.svc. With `percent`
 * it has a canary, whose sides are old-NAME.flyte.svc and new-NAME.flyte.svc.
 */
export function putApp(
  dataPlane,
  name: string,
  hosts: string[],
  { isOpen = false, uid = name, percent = undefined, candidate = 2 } = {},
) {
  const sideOf = (tag, number) => ({ revision: `${name}-${number}`, upstreamHost: `${tag}-${name}.flyte.svc` });
  const split =
    percent === undefined ? undefined : { percent, serving: sideOf("old", 1), candidate: sideOf("new", candidate) };
  const route = { hosts, upstreamHost: `${name}.flyte.svc`, isOpen, split };
  dataPlane.put({ project: "red", domain: "dev", name }, { uid, route });
}

/** What a browser sends when it loads a page into a tab. */
export const PAGE_LOAD = { "sec-fetch-mode": "navigate", "sec-fetch-dest": "document", "sec-fetch-site": "none" };

/** `ask` sends one GET to the gate, and resolves to the answer's headers. */
export async function beginSignIn(ask, provider, url: string, subject: string) {
  const begun = await ask(url, PAGE_LOAD);
  const atLoginHost = await provider.signIn(begun.location, subject);
  return { loginCookie: cookieIn(begun), atIssuer: new URL(begun.location), atLoginHost };
}

/** The whole sign-in. Resolves to the session's cookie, and where the browser is sent with it. */
export async function signIn(ask, provider, url: string, subject: string) {
  const { loginCookie, atLoginHost } = await beginSignIn(ask, provider, url, subject);
  const finished = await ask((await ask(atLoginHost, {})).location, { cookie: loginCookie });
  return { cookie: cookieIn(finished), location: finished.location };
}

function cookieIn(headers): string | undefined {
  return headers["set-cookie"]?.toString().split(";")[0];
}
