"""An app that answers with its VERSION. The version "crash" exits at once."""

import os

import flyte.app

SERVER = """
if (process.env.VERSION === "crash") process.exit(3);
require("node:http").createServer((request, response) => {
  console.log("request " + request.url);
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ version: process.env.VERSION }));
}).listen(process.env.PORT, () => console.log("listening as " + process.env.VERSION));
process.on("SIGTERM", () => process.exit());
"""

env = flyte.app.AppEnvironment(
    name=os.environ.get("NAME", "web"),
    image=os.environ["IMAGE"],
    command=["node", "-e", SERVER],
    env_vars={"VERSION": os.environ.get("VERSION", "1")},
    scaling=flyte.app.Scaling(replicas=(1, 1)),
    requires_auth=False,
)
