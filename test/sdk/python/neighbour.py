"""A FastAPI app on port 8080 that tells what it finds around it. NAME names it when it is deployed."""

import os
import pathlib
import shutil
import urllib.request

import httpx
from fastapi import FastAPI

import flyte
import flyte.app
from flyte.app.extras import FastAPIAppEnvironment

app = FastAPI()
env = FastAPIAppEnvironment(
    name=os.environ.get("NAME", "neighbour"),
    app=app,
    image=os.environ.get("IMAGE", "python:3"),
    requires_auth=False,
    secrets=[flyte.Secret(key="TOKEN", mount=pathlib.Path("/etc/flyte/secrets"))],
    scaling=flyte.app.Scaling(replicas=(1, 1)),
)


@app.get("/")
def identify():
    return {"service": os.environ["K_SERVICE"], "cwd": os.getcwd(), "files": os.listdir()}


@app.get("/call/{name}")
async def call_by_pattern(name: str):
    async with httpx.AsyncClient(timeout=60) as client:
        return (await client.get(os.environ["INTERNAL_APP_ENDPOINT_PATTERN"].format(app_fqdn=name))).json()


@app.get("/fetch/{host}")
def call_by_host(host: str):
    with urllib.request.urlopen(f"http://{host}") as response:
        return response.read().decode()


@app.get("/secret")
def read_secret():
    path = pathlib.Path("/etc/flyte/secrets/token")
    with open(path) as file, open(shutil.copy2(path, "copy")) as copy:
        return {"open": file.read(), "pathlib": path.read_text(), "copy": copy.read(), "all": os.listdir(path.parent)}
