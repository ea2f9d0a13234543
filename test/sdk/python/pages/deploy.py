"""An app that is not Python to the SDK: its files come by `include`, and its data by upload."""

import os
from pathlib import Path

import flyte
import flyte.app
import flyte.io
import flyte.remote

env = flyte.app.AppEnvironment(
    name="pages",
    image=os.environ.get("IMAGE", "unused"),
    include=["server.py", "page.txt"],
    args=["python", "pages/server.py"],
    requires_auth=False,
)


def main():
    data = Path("data")
    data.mkdir()
    for name in ["weights v1.txt", "config.txt"]:
        (data / name).write_text(f"in {name}")
    _, file = flyte.remote.upload_file(data / "weights v1.txt")
    folder = flyte.remote.upload_dir(data)
    env.parameters = [
        flyte.app.Parameter(name="file", value=flyte.io.File(path=file), download=True, env_var="FILE"),
        flyte.app.Parameter(name="folder", value=flyte.io.Dir(path=folder), mount="downloaded", env_var="FOLDER"),
    ]
    flyte.serve(env)
