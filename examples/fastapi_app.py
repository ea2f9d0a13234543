"""A FastAPI app for Flyte's SDK. Deploy it with `flyte serve examples/fastapi_app.py env`."""

import flyte
from fastapi import FastAPI
from flyte.app.extras import FastAPIAppEnvironment

api = FastAPI()


@api.get("/")
def greet(name: str = "world"):
    return {"greeting": f"Hello, {name}!"}


env = FastAPIAppEnvironment(
    name="greeter",
    app=api,
    image=flyte.Image.from_debian_base().with_pip_packages("fastapi", "uvicorn"),
    requires_auth=False,
)
