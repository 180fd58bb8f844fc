"""A small S3 server on loopback: mock_s3.py FOLDER PREFIX. It prints its port, and ends when its input does.

The bucket is FOLDER, and only keys that start with PREFIX may be listed or read. Files there steer it:
an object with `archived` in its key cannot be read; `KEY.next` is uploaded over KEY as KEY is first read;
and while `expired` exists, every request is refused.
"""

import hashlib
import sys
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

FOLDER, ALLOWED = Path(sys.argv[1]), sys.argv[2]


def tag_of(content: bytes) -> str:
    return f'"{hashlib.md5(content).hexdigest()}"'


def entry_of(path: Path) -> str:
    key = path.relative_to(FOLDER)
    if path.is_dir():
        return f"<CommonPrefixes><Prefix>{key}/</Prefix></CommonPrefixes>"
    content, modified = path.read_bytes(), time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(path.stat().st_mtime))
    return (
        f"<Contents><Key>{key}</Key><Size>{len(content)}</Size><ETag>{tag_of(content)}</ETag>"
        f"<LastModified>{modified}</LastModified></Contents>"
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        key = unquote(url.path).lstrip("/").partition("/")[2]
        prefix = parse_qs(url.query).get("prefix", [""])[0]
        if (FOLDER / "expired").exists():
            self.refuse(400, "ExpiredToken")
        elif not (key or prefix).startswith(ALLOWED):
            self.refuse(403, "AccessDenied")
        elif "archived" in key:
            self.refuse(403, "InvalidObjectState")
        elif key:
            self.send_object(FOLDER / key)
        else:
            entries = "".join(entry_of(path) for path in sorted((FOLDER / prefix).glob("*")) if path.suffix != ".next")
            self.answer(200, f"<ListBucketResult><IsTruncated>false</IsTruncated>{entries}</ListBucketResult>".encode())

    do_HEAD = do_GET

    def send_object(self, path: Path) -> None:
        if (upload := path.with_name(path.name + ".next")).exists():
            upload.replace(path)
        if not path.is_file():
            return self.refuse(404, "NoSuchKey")
        content = path.read_bytes()
        first, _, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")
        part = content[int(first) : int(last or len(content)) + 1]
        headers = {
            "Content-Range": f"bytes {first}-{int(first) + len(part) - 1}/{len(content)}",
            "ETag": tag_of(content),
            "Last-Modified": formatdate(path.stat().st_mtime, usegmt=True),
        }
        return self.answer(206, part, headers) if part else self.refuse(416, "InvalidRange")

    def refuse(self, status: int, code: str) -> None:
        self.answer(status, f"<Error><Code>{code}</Code><Message>refused</Message></Error>".encode())

    def answer(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self.send_response_only(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
