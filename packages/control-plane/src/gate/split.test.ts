import { expect, test } from "vitest";
import { chooseSide, lottery } from "./split.ts";

const HOST = "web.apps.test";
const splitAt = (percent, candidate = "new") => ({
  percent,
  serving: { revision: "old" },
  candidate: { revision: candidate },
});

const BROWSERS = {
  https: {
    page: { "sec-fetch-mode": "navigate", "sec-fetch-dest": "document", "sec-fetch-site": "none" },
    script: { "sec-fetch-mode": "no-cors", "sec-fetch-dest": "script", "sec-fetch-site": "same-origin" },
  },
  http: { page: { accept: "text/html,application/xhtml+xml" }, script: { accept: "*/*", referer: `http://${HOST}/` } },
};

/** Callers that each keep the gate's cookie. Each is a function from a request's headers to the side that it gets. */
function callers(count: number) {
  const draw = lottery();
  return Array.from({ length: count }, () => {
    let cookie: string;
    return (split, headers) => {
      const request = { method: "GET", url: "/", headers: { host: HOST, cookie, ...headers } };
      const { side, setCookie } = chooseSide(request, split, draw);
      cookie = setCookie?.split(";")[0] ?? cookie;
      return side.revision;
    };
  });
}

function expectShare(sides: string[], percent: number) {
  const share = (100 * sides.filter((side) => side !== "old").length) / sides.length;
  expect(Math.abs(share - percent)).toBeLessThan(1);
}

test.for(Object.entries(BROWSERS))("over %s a browser moves only forward, at a page load", ([, { page, script }]) => {
  const browsers = callers(1000);
  const all = (percent, headers) => browsers.map((ask) => ask(splitAt(percent), headers));
  expectShare(all(10, script), 0);
  const first = all(10, page);
  expectShare(first, 10);
  for (const sides of [all(10, script), all(10, page), all(50, script)]) expect(sides).toEqual(first);
  const second = all(50, page);
  expectShare(second, 50);
  expect(second.filter((_, index) => first[index] === "new")).not.toContain("old");
  // A control plane that has not yet heard of the second step sends nobody back.
  for (const sides of [all(50, script), all(10, script), all(10, page)]) expect(sides).toEqual(second);
});

test("a cookie holds for one candidate, and never leads to one that has no share", () => {
  const { page, script } = BROWSERS.https;
  const browsers = callers(1000);
  const all = (split, headers) => browsers.map((ask) => ask(split, headers));
  expectShare(all(splitAt(90), page), 90);
  expectShare(all(splitAt(0), script), 0);
  expectShare(all(splitAt(10, "newer"), script), 0);
  expectShare(all(splitAt(10, "newer"), page), 10);
});

test.for([
  ["programs", {}, 30],
  ["Node's fetch", { "sec-fetch-mode": "cors", accept: "text/html" }, 30],
  [
    "another site's scripts",
    { "sec-fetch-mode": "cors", "sec-fetch-site": "cross-site", origin: "https://a.test" },
    30,
  ],
  ["a damaged cookie", { cookie: "flyte-apps-side=.-1.new" }, 30],
  ["frames", { "sec-fetch-mode": "navigate", "sec-fetch-dest": "iframe", "sec-fetch-site": "cross-site" }, 0],
  ["the WebSockets of an earlier page", { origin: `https://${HOST}` }, 0],
])("of the requests of %s, the candidate gets what it should of 30%%", ([, headers, percent]) => {
  const [ask] = callers(1);
  expectShare(
    Array.from({ length: 1000 }, () => ask(splitAt(30), headers)),
    percent,
  );
});
