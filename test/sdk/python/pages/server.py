"""Answers with an included file, and with the file and the folder that its parameters name."""

import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        folder = Path(os.environ["FOLDER"])
        body = {
            "page": Path(__file__).with_name("page.txt").read_text(),
            "file": Path(os.environ["FILE"]).read_text(),
            "folder": {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()},
        }
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
