// The isolation suite's app. At /send/ORDER it makes the request that ORDER describes, and elsewhere it describes itself.
const { existsSync } = require("node:fs");
const http = require("node:http");
const { networkInterfaces } = require("node:os");

const SILENCE_MS = 4000;

function send({ host, port, body, ...options }) {
  // Not every system resolves the names that `flyte-apps dev` gives apps.
  const address = host.endsWith(".localhost") ? "127.0.0.1" : host;
  const headers = { host: `${host}:${port}`, ...options.headers };
  return new Promise((resolve) => {
    let isConnected = false;
    const request = http.request({ ...options, host: address, port, headers, agent: false, timeout: SILENCE_MS });
    request.on("socket", (socket) => socket.on("connect", () => (isConnected = true)));
    request.on("timeout", () => request.destroy(Object.assign(new Error(), { code: "ETIMEDOUT" })));
    request.on("error", ({ code }) => resolve({ isConnected, error: code }));
    request.on("response", async (answer) => {
      const text = Buffer.concat(await answer.toArray().catch(() => [])).toString();
      resolve({ isConnected, status: answer.statusCode, headers: answer.headers, text });
    });
    request.end(body);
  });
}

// Some network plugins leave a new pod unwalled for a moment.
const atStart = Promise.all(JSON.parse(process.env.TRY_AT_START ?? "[]").map(send));

async function describe(request) {
  const addresses = Object.values(networkInterfaces()).flatMap((list) =>
    list.filter(({ internal, address }) => !internal && !address.startsWith("fe80:")).map(({ address }) => address),
  );
  const hasToken = existsSync("/var/run/secrets/kubernetes.io/serviceaccount/token");
  return {
    env: process.env,
    args: process.argv,
    headers: request.headers,
    addresses,
    hasToken,
    atStart: await atStart,
  };
}

http
  .createServer(async (request, response) => {
    const [, action, order] = request.url.split("/");
    const answer =
      action === "send" ? await send(JSON.parse(Buffer.from(order, "base64url"))) : await describe(request);
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
  })
  .listen(process.env.PORT);
process.on("SIGTERM", () => process.exit());
