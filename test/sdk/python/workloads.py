"""Apps that ask for more than an image and a command."""

import os
from pathlib import Path

from flyte import GPU, TPU, PodTemplate, Resources, Secret
from flyte.app import AppEnvironment, Scaling, Timeouts
from kubernetes.client import V1Container, V1EnvVar, V1PodSpec

IMAGE = os.environ["IMAGE"]


def app(name, **options):
    return AppEnvironment(name=name, image=IMAGE, command=["node", "server.js"], **options)


APPS = [
    app("plain"),
    app("any-gpu", resources=Resources(cpu=("250m", 1), memory=("64Mi", "1Gi"), disk="1Gi", gpu=2)),
    app("gpu-slice", resources=Resources(gpu=GPU(device="A100", quantity=1, partition="1g.5gb"))),
    app("tpu", resources=Resources(gpu=TPU(device="V5P", partition="2x2x1"))),
    app("shm", resources=Resources(shm="1Gi")),
    app("shm-auto", resources=Resources(shm="auto")),
    app(
        "secrets",
        secrets=[Secret(key="api-key"), Secret(group="db", key="password", mount=Path("/etc/flyte/secrets"))],
    ),
    app(
        "busy",
        scaling=Scaling(replicas=(2, 9), metric=Scaling.Concurrency(4), scaledown_after=300),
        timeouts=Timeouts(request=45),
    ),
    app("by-rate", scaling=Scaling(replicas=(0, 3), metric=Scaling.RequestRate(50))),
    app(
        "pod",
        port=9000,
        env_vars={"FROM_APP": "1"},
        resources=Resources(cpu=1, gpu=1),
        pod_template=PodTemplate(
            primary_container_name="app",
            labels={"team": "search"},
            annotations={"example.test/note": "kept"},
            pod_spec=V1PodSpec(
                containers=[
                    V1Container(name="sidecar", image=IMAGE),
                    V1Container(name="app", env=[V1EnvVar(name="FROM_POD", value="2")]),
                ]
            ),
        ),
    ),
]
