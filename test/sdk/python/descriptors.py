"""Writes the descriptors of flyteidl2's app API and all that it imports."""

import sys

from flyteidl2.app import app_logs_service_pb2, app_service_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorSet


def in_import_order(files, seen):
    for file in files:
        if file.name not in seen:
            seen.add(file.name)
            yield from in_import_order(file.dependencies, seen)
            yield file


found = FileDescriptorSet()
for file in in_import_order([app_service_pb2.DESCRIPTOR, app_logs_service_pb2.DESCRIPTOR], set()):
    found.file.add().ParseFromString(file.serialized_pb)
sys.stdout.buffer.write(found.SerializeToString())
