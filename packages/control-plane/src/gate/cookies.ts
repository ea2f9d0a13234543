/**
 * Browsers accept a cookie with the prefix __Host- only from the very host that it is sent to. That keeps one app from
 * planting a cookie at another through their parent domain.
 */
const PREFIX = "__Host-flyte-apps-";

/** `login` ties a sign-in in progress to the browser that began it. */
type CookieName = "session" | "login";

/** Only spaces are skipped. `trim` would also skip a no-break space, with which a name escapes the browser's rule. */
function pairsIn(header = ""): string[] {
  return header.split(/; */);
}

export function readCookie(header: string | undefined, name: CookieName): string | undefined {
  const start = `${PREFIX}${name}=`;
  return pairsIn(header)
    .find((pair) => pair.startsWith(start))
    ?.slice(start.length);
}

export function withoutGateCookies(header: string | undefined): string {
  return pairsIn(header)
    .filter((pair) => !pair.startsWith(PREFIX))
    .join("; ");
}

/** A value for Set-Cookie. A lifetime of 0 deletes the cookie. */
export function setCookie(name: CookieName, value: string, lifetimeMs: number): string {
  return `${PREFIX}${name}=${value}; Max-Age=${Math.floor(lifetimeMs / 1000)}; Path=/; Secure; HttpOnly; SameSite=Lax`;
}
