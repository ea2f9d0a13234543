"""An app that keeps data under its raw data path, and tries whatever URL it is asked to."""

import hashlib
import os
import tempfile
from pathlib import Path

import flyte.app
from fastapi import FastAPI
from flyte import storage
from flyte.app.extras import FastAPIAppEnvironment

api = FastAPI()

env = FastAPIAppEnvironment(name="ledger", app=api, image=os.environ.get("IMAGE", "unused"), requires_auth=False)


@api.get("/write")
async def write():
    path = flyte.app.ctx().raw_data_path
    local = Path(tempfile.mkdtemp())
    (local / "sub").mkdir()
    (local / "sub" / "a note (1).txt").write_text("a note")
    # Above 5 MiB the SDK sends a file in parts.
    (local / "large").write_bytes(os.urandom(11 * 2**20))
    await storage.put(str(local), f"{path}/folder", recursive=True)
    await storage.put_stream(b"streamed", to_path=f"{path}/stream")
    await storage.put_stream(b"deleted", to_path=f"{path}/deleted")
    await storage.get_underlying_filesystem(path=path)._rm_file(f"{path}/deleted")
    return {"path": path, "large": hashlib.md5((local / "large").read_bytes()).hexdigest()}


@api.get("/read")
async def read():
    path = flyte.app.ctx().raw_data_path
    local = Path(await storage.get(f"{path}/folder", tempfile.mkdtemp(), recursive=True))
    return {
        "note": (local / "sub" / "a note (1).txt").read_text(),
        "large": hashlib.md5((local / "large").read_bytes()).hexdigest(),
        "stream": b"".join([chunk async for chunk in storage.get_stream(f"{path}/stream")]).decode(),
        "exists": [await storage.exists(f"{path}/{name}") for name in ("stream", "deleted")],
    }


@api.get("/try/{path:path}")
async def attempt(path: str):
    url = f"s3://{path}"
    folder = url.rsplit("/", 1)[0]
    attempts = {
        "get": lambda: storage.get(url),
        "list": lambda: storage.get_underlying_filesystem(path=url)._ls(folder),
        "put": lambda: storage.put(__file__, url),
    }
    outcomes = {}
    for name, run in attempts.items():
        try:
            await run()
            outcomes[name] = "passed"
        except Exception as error:
            outcomes[name] = "refused" if "403" in str(error) else repr(error)
    return outcomes
