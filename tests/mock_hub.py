"""Just enough of the Hub's HTTP API, on loopback, to push and fetch model repositories."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

REPO = r"(?P<repo>[^/]+/[^/]+)"


def digest(data):
    return hashlib.sha1(data).hexdigest()


def revision(files):
    return digest(b"".join(files[name] for name in sorted(files)))


class Handler(BaseHTTPRequestHandler):
    def reply(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(data)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path, root = urlsplit(self.path).path, self.server.url
        if path == "/api/repos/create":
            repo = "{organization}/{name}".format(**json.loads(body))
            self.server.repos.setdefault(repo, {})
            self.reply({"url": f"{root}/{repo}"})
        elif re.match(f"/api/models/{REPO}/preupload/", path):
            files = json.loads(body)["files"]
            self.reply({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})
        elif match := re.match(f"/api/models/{REPO}/commit/", path):
            files = self.server.repos[match["repo"]]
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            self.reply({"commitUrl": f"{root}/{match['repo']}/commit/{revision(files)}", "commitOid": revision(files)})
        else:
            self.reply({}, 200 if path == "/api/validate-yaml" else 404)

    def do_GET(self):
        match = re.match(f"(?:/api/models)?/{REPO}(?:/(?P<verb>\\w+)/[^/]+/?(?P<name>.*))?$", urlsplit(self.path).path)
        files = self.server.repos.get(match["repo"]) if match else None
        if files is None:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        name, commit = unquote(match["name"] or ""), revision(files)
        if name and name not in files:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        if match["verb"] == "resolve":
            return self.reply(files[name], ETag=f'"{digest(files[name])}"', X_Repo_Commit=commit)
        if match["verb"] == "tree":
            return self.reply([{"type": "file", "path": n, "size": len(d), "oid": digest(d)} for n, d in files.items()])
        return self.reply({"id": match["repo"], "sha": commit, "siblings": [{"rfilename": name} for name in files]})

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def mock_hub():
    """Yields the server, with its `url` and its `repos`: the bytes of each file of each repository."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.repos = f"http://127.0.0.1:{server.server_port}", {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
