import { generateKeyPairSync } from "node:crypto";
import { text } from "node:stream/consumers";
import Provider, { type ClientMetadata } from "oidc-provider";
import { serveOnLoopback } from "./loopback.ts";
import { AUDIENCE } from "./oidc-issuer.ts";

export { AUDIENCE };

/** Has no secret. It takes the browser flow with PKCE, the device flow and refresh tokens. */
export const PUBLIC_CLIENT = "flyte-cli";
/** Takes client credentials, and its tokens have its id as their subject. */
export const MACHINE_CLIENT = { id: "robot", secret: "the-secret-of-the-robot" };
/** Takes the browser flow, with a secret. */
export const WEB_CLIENT = { id: "flyte-gate", secret: "the-secret-of-the-gate" };

const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";
const PROFILE_CLAIMS = [
  "name",
  "preferred_username",
  "given_name",
  "family_name",
  "picture",
  "email",
  "email_verified",
];

export interface ProviderOptions {
  /** Who can sign in, by subject, with the claims of their access and ID tokens. MACHINE_CLIENT's id may be one. */
  accounts?: Record<string, Record<string, unknown>>;
  /** Where the browser flows may return to, for either client. */
  redirectUris?: string[];
  tokenSeconds?: number;
  /** Access tokens that only the issuer can read, as Google's are. */
  opaque?: boolean;
}

export type OidcProvider = Awaited<ReturnType<typeof startProvider>>;

// The library's own pages load a font from the internet.
const page = (body: string) => `<!doctype html><title>Test issuer</title>${body}`;
const formPage = (ctx, form: string, button: string) => {
  ctx.body = page(`${form}<button form="${/id="(.*?)"/.exec(form)?.[1]}" ${button}>Continue</button>`);
};
const textPage = (words: string) => (ctx) => {
  ctx.body = page(words);
};

/**
 * npm's oidc-provider on loopback, issuing JWT access tokens for AUDIENCE. Its login page has one field, `login`, and
 * it asks for no consent. Changes to `state` apply to the next token. With `state.secondsLeft`, the server takes
 * an access token for only that long.
 */
export async function startProvider(options: ProviderOptions = {}) {
  const { accounts = {}, redirectUris = [], tokenSeconds = 600, opaque = false } = options;
  const state = { accounts, tokenSeconds, secondsLeft: 0, grants: [] as string[] };
  const server = await serveOnLoopback((request, response) => {
    if (!request.url?.startsWith("/interaction/")) return void handle(request, response);
    interact(request, response).catch((error) => response.writeHead(400).end(String(error)));
  });

  const browserFlow = { redirect_uris: redirectUris, response_types: redirectUris.length > 0 ? ["code"] : [] };
  const codeGrant = redirectUris.length > 0 ? ["authorization_code"] : [];
  const clients = [
    {
      client_id: PUBLIC_CLIENT,
      token_endpoint_auth_method: "none",
      grant_types: [...codeGrant, DEVICE_GRANT, "refresh_token"],
      ...browserFlow,
    },
    { client_id: WEB_CLIENT.id, client_secret: WEB_CLIENT.secret, grant_types: codeGrant, ...browserFlow },
    {
      client_id: MACHINE_CLIENT.id,
      client_secret: MACHINE_CLIENT.secret,
      grant_types: ["client_credentials"],
      response_types: [],
    },
  ] as ClientMetadata[];
  const lifetime = () => state.tokenSeconds;
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = new Provider(server.url, {
    clients,
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["signs the test issuer's cookies"] },
    scopes: ["openid", "profile", "email", "offline_access"],
    claims: { openid: ["sub", ...PROFILE_CLAIMS, ...Object.values(accounts).flatMap(Object.keys)] },
    conformIdTokenClaims: false,
    pkce: { required: () => true },
    clientBasedCORS: () => true,
    issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
    findAccount: (_, sub) => state.accounts[sub] && { accountId: sub, claims: () => ({ ...state.accounts[sub], sub }) },
    extraTokenClaims: (_, token) => state.accounts["accountId" in token ? token.accountId : (token.clientId ?? "")],
    renderError(ctx, { error, error_description }) {
      ctx.type = "text";
      ctx.body = `${error}: ${error_description}`;
    },
    ttl: {
      AccessToken: lifetime,
      ClientCredentials: lifetime,
      IdToken: lifetime,
      ...Object.fromEntries(["DeviceCode", "Grant", "Interaction", "RefreshToken", "Session"].map((it) => [it, 3600])),
    },
    formats: {
      customizers: {
        jwt(_, __, jwt) {
          // The server allows for 30 s of clock skew, so a token that it will soon refuse has expired already.
          if (state.secondsLeft) jwt.payload.exp = Date.now() / 1000 - 30 + state.secondsLeft;
          return jwt;
        },
      },
    },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      revocation: { enabled: true },
      deviceFlow: {
        enabled: true,
        userCodeInputSource: (ctx, form) => formPage(ctx, form, ""),
        userCodeConfirmSource: (ctx, form) => formPage(ctx, form, ""),
        successSource: textPage("The device is signed in."),
      },
      rpInitiatedLogout: {
        logoutSource: (ctx, form) => formPage(ctx, form, 'name="logout" value="yes"'),
        postLogoutSuccessSource: textPage("Signed out at the issuer."),
      },
      resourceIndicators: {
        defaultResource: () => `urn:${AUDIENCE}`,
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ audience: AUDIENCE, scope: "", accessTokenFormat: opaque ? "opaque" : "jwt" }),
      },
    },
  });
  provider.on("grant.success", (ctx) => state.grants.push(String(ctx.oidc.params?.grant_type)));
  const handle = provider.callback();

  async function interact(request, response) {
    const { prompt, params, session } = await provider.interactionDetails(request, response);
    if (prompt.name === "consent") {
      const grant = new provider.Grant({ accountId: session?.accountId, clientId: String(params.client_id) });
      grant.addOIDCScope(String(params.scope));
      return provider.interactionFinished(request, response, { consent: { grantId: await grant.save() } });
    }
    if (request.method === "GET") {
      const form = '<form method="post"><input name="login" aria-label="Login"><button>Sign in</button></form>';
      return void response.writeHead(200, { "content-type": "text/html" }).end(page(form));
    }
    const accountId = new URLSearchParams(await text(request)).get("login") ?? "";
    const result = state.accounts[accountId] ? { login: { accountId } } : { error: "access_denied" };
    return provider.interactionFinished(request, response, result);
  }

  /**
   * Does what a person would at `startUrl`, a page of this issuer: submits each form, and signs in as `subject`.
   * Resolves to the address elsewhere that the issuer then redirects to, without opening it, or to its last page's.
   */
  async function signIn(startUrl: string | URL, subject: string): Promise<URL> {
    const cookies = new Map<string, string>();
    let [url, body] = [new URL(startUrl), undefined as URLSearchParams | undefined];
    while (url.origin === server.url) {
      const headers = { cookie: [...cookies.values()].join("; ") };
      const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
      for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
      const html = await response.text();
      if (response.status >= 400) throw new Error(`${url} answered ${response.status}: ${html}`);
      const location = response.headers.get("location");
      if (!location && !html.includes("<form")) break;
      const fields = html.matchAll(/<input type="hidden" name="(.*?)" value="(.*?)"/g);
      body = location ? undefined : new URLSearchParams(Array.from(fields, ([, name, value]) => [name, value]));
      if (html.includes('name="login"')) body?.set("login", subject);
      url = new URL(location ?? /<form[^>]* action="(.*?)"/.exec(html)?.[1] ?? url, url);
    }
    return url;
  }

  return { ...server, state, signIn };
}
