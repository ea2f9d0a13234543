"""Writes the descriptors of the services of flyteidl2 that we serve, and all that they import."""

import sys

from flyteidl2.app import app_logs_service_pb2, app_service_pb2
from flyteidl2.auth import auth_service_pb2, identity_pb2
from flyteidl2.cluster import service_pb2 as cluster_pb2
from flyteidl2.dataproxy import dataproxy_service_pb2
from flyteidl2.imagebuilder import service_pb2 as image_pb2
from flyteidl2.project import project_service_pb2
from flyteidl2.secret import secret_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorSet


def in_import_order(files, seen):
    for file in files:
        if file.name not in seen:
            seen.add(file.name)
            yield from in_import_order(file.dependencies, seen)
            yield file


MODULES = [
    app_service_pb2,
    app_logs_service_pb2,
    auth_service_pb2,
    identity_pb2,
    cluster_pb2,
    dataproxy_service_pb2,
    image_pb2,
    project_service_pb2,
    secret_pb2,
]

found = FileDescriptorSet()
for file in in_import_order([module.DESCRIPTOR for module in MODULES], set()):
    found.file.add().ParseFromString(file.serialized_pb)
sys.stdout.buffer.write(found.SerializeToString())
