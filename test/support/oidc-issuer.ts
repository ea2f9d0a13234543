import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { serveOnLoopback } from "./loopback.ts";

export const AUDIENCE = "flyte-apps";

export async function newSigningKey(kid: string) {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  return { kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid } };
}

/** An OIDC issuer on loopback. Tests change its `state`. */
export async function startIssuer() {
  const state = { keys: [await newSigningKey("first")], down: false, discovery: {}, keyFetches: 0 };
  const server = await serveOnLoopback((request, response) => {
    if (state.down) return void request.socket.destroy();
    if (request.url === "/keys") state.keyFetches++;
    const document = {
      "/.well-known/openid-configuration": { issuer: server.url, jwks_uri: `${server.url}/keys`, ...state.discovery },
      "/keys": { keys: state.keys.map(({ jwk }) => jwk) },
    }[request.url ?? ""];
    response.writeHead(document ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(document));
  });
  const claims = (changes = {}) => ({
    iss: server.url,
    aud: AUDIENCE,
    sub: "alice",
    exp: Date.now() / 1000 + 600,
    jti: crypto.randomUUID(),
    projects: ["red"],
    ...changes,
  });
  const sign = (changes = {}, { kid, privateKey } = state.keys[0]) =>
    new SignJWT(claims(changes)).setProtectedHeader({ alg: "ES256", kid }).sign(privateKey);
  return { ...server, state, claims, sign };
}
