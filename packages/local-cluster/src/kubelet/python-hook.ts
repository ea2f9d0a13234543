import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

export interface HookSettings {
  declaredPort: number;
  assignedPort: number;
  /** The paths at which the app expects files that really lie under `mountRoot`. */
  mountPaths: string[];
  mountRoot: string;
}

// Inline, because a bundle has no file to point at. Python imports a module of this name whenever it starts.
const SITECUSTOMIZE = `"""Written by flyte-apps dev. Gives a Python process the port, host names and files that its pod would have."""
import builtins
import functools
import importlib.machinery
import importlib.util
import io
import json
import os
import socket
import sys

HERE = os.path.dirname(__file__)
with open(os.path.join(HERE, "settings.json"), encoding="utf-8") as file:
    SETTINGS = json.load(file)
LOOPBACK = "127.0.0.1"
# A file, so that all of the app's processes learn of it.
PORT_MOVED = os.path.join(HERE, "port-moved")


def is_declared_port(sock, address):
    is_tcp = sock.family in (socket.AF_INET, socket.AF_INET6) and sock.type == socket.SOCK_STREAM
    return is_tcp and address[1] == SETTINGS["declaredPort"]


def resolvable(host):
    """Plain glibc does not know that every name under localhost is this machine."""
    name = host.decode("latin-1") if isinstance(host, bytes) else host
    return LOOPBACK if isinstance(name, str) and name.lower().endswith(".localhost") else host


def listening_address(sock, address):
    if not is_declared_port(sock, address):
        return address
    open(PORT_MOVED, "w").close()
    is_everywhere = sock.family == socket.AF_INET and address[0] in ("", "0.0.0.0")
    return (LOOPBACK if is_everywhere else address[0], SETTINGS["assignedPort"], *address[2:])


def peer_address(sock, address):
    if not isinstance(address, tuple):
        return address
    host, *rest = address
    is_local = host in ("localhost", "0.0.0.0", LOOPBACK, "::1")
    # Some servers call themselves to see that they are up.
    if is_local and is_declared_port(sock, address) and os.path.exists(PORT_MOVED):
        rest[0] = SETTINGS["assignedPort"]
    return (resolvable(host), *rest)


def redirect_socket(method, translate):
    original = getattr(socket.socket, method)
    setattr(socket.socket, method, lambda sock, address: original(sock, translate(sock, address)))


def mounted(path):
    if not isinstance(path, (str, bytes, os.PathLike)):
        return path
    name = os.path.normpath(os.fsdecode(path))
    if not any(name == mount or name.startswith(mount + "/") for mount in SETTINGS["mountPaths"]):
        return path
    real = SETTINGS["mountRoot"] + name
    return os.fsencode(real) if isinstance(path, bytes) else real


class Redirected:
    """A function whose first argument is translated. Like a built-in one, it does not become a method in a class."""

    def __init__(self, original, translate):
        functools.update_wrapper(self, original)
        self.translate = translate

    def __call__(self, *args, **kwargs):
        return self.__wrapped__(*map(self.translate, args[:1]), *args[1:], **kwargs)

    def __reduce__(self):
        """Pickles it by its name, as the original would be."""
        return self.__name__


def redirect(module, name, translate):
    original = getattr(module, name)
    replacement = Redirected(original, translate)
    replacement.__module__ = module.__name__
    setattr(module, name, replacement)
    # shutil looks functions up in these sets to learn what they can do.
    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        if original in able:
            able.add(replacement)


class UvloopFinder:
    """uvloop resolves names without the socket module, so its loop is redirected when an app imports it."""

    def find_spec(self, name, path, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "uvloop" else None
        if spec:
            spec.loader.exec_module = functools.partial(self.load, spec.loader.exec_module)
        return spec

    def load(self, exec_module, uvloop):
        exec_module(uvloop)
        look_up, connect = uvloop.Loop.getaddrinfo, uvloop.Loop.create_connection

        def getaddrinfo(loop, host, *args, **kwargs):
            return look_up(loop, resolvable(host), *args, **kwargs)

        def create_connection(loop, protocol_factory, host=None, *args, **kwargs):
            return connect(loop, protocol_factory, resolvable(host), *args, **kwargs)

        uvloop.Loop.getaddrinfo, uvloop.Loop.create_connection = getaddrinfo, create_connection


def run_hidden_sitecustomize():
    """This module hides any other of its name, such as Debian's or the app's own."""
    spec = importlib.machinery.PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != HERE])
    if spec:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


redirect_socket("bind", listening_address)
redirect_socket("connect", peer_address)
redirect_socket("connect_ex", peer_address)
redirect(socket, "getaddrinfo", resolvable)
redirect(socket, "gethostbyname", resolvable)
sys.meta_path.insert(0, UvloopFinder())
if SETTINGS["mountPaths"]:
    redirect(builtins, "open", mounted)
    redirect(io, "open", mounted)
    for function in ("open", "stat", "lstat", "access", "listdir", "scandir", "listxattr", "getxattr"):
        # Only Linux has the last two, which shutil calls when it copies.
        if hasattr(os, function):
            redirect(os, function, mounted)
run_hidden_sitecustomize()
`;

/** Makes `folder`, which is then to come first on `PYTHONPATH`. */
export async function writePythonHook(folder: string, settings: HookSettings): Promise<void> {
  await mkdir(folder);
  await writeFile(join(folder, "sitecustomize.py"), SITECUSTOMIZE);
  await writeFile(join(folder, "settings.json"), JSON.stringify(settings));
}
