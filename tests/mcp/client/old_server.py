"""An MCP server of 2025, written against the wire so that it starts at once and can misbehave.

`old_server.py [QUIRK ...]` speaks over stdio. `serve_http` speaks streamable HTTP on loopback.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ANNOTATIONS = {"echo": {"readOnlyHint": True}, "grow": {"destructiveHint": False}}
NAMES = ["echo", "grow", "about", "hang", "work", "fail", "reject", "garble", "crash", "shout"]
CLASHING = ["a.b", "a_b", "a b", "A_B", "x" * 80 + "1", "x" * 80 + "2"]
PAGE = 3
SLOPPY = [
    {"name": "untyped", "inputSchema": {"properties": {"a": {"type": "string"}}}},
    {"name": "bare"},
    {"name": "nulls", "inputSchema": {"type": "object", "properties": [], "required": None}},
    {"name": "odd", "description": "Odd.", "annotations": "read", "outputSchema": {"type": 1}},
    {"name": "hopeless", "inputSchema": {"type": "array"}},
    {"description": "It has no name."},
    None,
]


class Fault(Exception):
    pass


class Server:
    def __init__(self, quirks=()):
        self.quirks = quirks
        self.names = list(CLASHING if "clashing" in quirks else NAMES)
        self.seen = []  # the methods, and for a call the tool
        self.hanging = {}

    def handle(self, message, send):
        method, params = message["method"], message.get("params", {})
        self.seen.append(params["name"] if method == "tools/call" else method)
        if method == "notifications/cancelled" and params["requestId"] in self.hanging:
            self.seen.append("hang was cancelled")
            self.hanging.pop(params["requestId"]).set()
        if "id" in message:
            try:
                if (result := self.answer(message["id"], method, params, send)) is not None:
                    send({"id": message["id"], "result": result})
            except Fault as fault:
                code, text = fault.args
                send({"id": message["id"], "error": {"code": code, "message": text}})

    def answer(self, request, method, params, send):
        if method == "initialize":
            while "slow" in self.quirks and not Path("go").exists():
                time.sleep(0.02)
            return {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": "old", "version": "1"},
            }
        if method == "tools/list":
            if params.get("cursor") == "" and "refuses-blank" in self.quirks:
                raise Fault(-32602, "no such cursor")
            return self.page(int(params.get("cursor") or 0))
        if method == "tools/call":
            return self.call(request, params, send)
        if "touchy" in self.quirks:
            os._exit(1)
        raise Fault(-32601, "Method not found")

    def page(self, start):
        tools = [
            {"name": name, "description": f"It does {name}.", "inputSchema": {"type": "object"}}
            | ({"annotations": ANNOTATIONS[name]} if name in ANNOTATIONS else {})
            for name in self.names[start : start + PAGE]
        ]
        more = "endless" in self.quirks or start + PAGE < len(self.names)
        if "sloppy" in self.quirks and not start:
            tools += SLOPPY
        end = {"nextCursor": ""} if "blank" in self.quirks else {}
        return {"tools": tools} | ({"nextCursor": str(start + PAGE)} if more else end)

    def call(self, request, params, send):
        name, arguments = params["name"], params.get("arguments", {})
        match name:
            case "echo" if "result" in arguments:
                return arguments["result"]
            case "echo":
                return text(arguments.get("text", "") * arguments.get("times", 1))
            case "grow":
                self.names.append("grown")
                send({"method": "notifications/tools/list_changed"})
            case "about":
                facts = {"pid": os.getpid(), "folder": os.getcwd(), "seen": self.seen}
                return text("") | {"structuredContent": facts}
            case "hang":
                cancelled = self.hanging[request] = threading.Event()
                cancelled.wait()
                return None
            case "work":
                for step in range(arguments["steps"]):
                    time.sleep(arguments["pause"])
                    progress = {"progressToken": params["_meta"]["progressToken"], "progress": step}
                    send({"method": "notifications/progress", "params": progress})
            case "fail":
                return text("no such city") | {"isError": True}
            case "reject":
                raise Fault(-32602, "the city is missing")
            case "garble":
                return {"content": "not a list"}
            case "crash":
                print("out of cheese", file=sys.stderr, flush=True)
                os._exit(3)
            case "shout":
                print(arguments["text"] * arguments.get("times", 1), file=sys.stderr, flush=True)
        return text(name)


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def encode(message):
    return json.dumps({"jsonrpc": "2.0"} | message)


def serve_stdio(quirks):
    server, lock = Server(quirks), threading.Lock()

    def send(message):
        with lock:
            print(encode(message), flush=True)

    if "chatty" in quirks:
        print("Welcome to the server!", flush=True)
    if "parent" in quirks:
        subprocess.Popen(["sleep", "600"])
    if "stubborn" in quirks:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for line in sys.stdin:
        threading.Thread(target=server.handle, args=(json.loads(line), send), daemon=True).start()
    if "stubborn" in quirks:
        time.sleep(600)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        site, session = self.server, self.headers["Mcp-Session-Id"]
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        site.authorizations.add(self.headers["Authorization"])
        if site.status:
            return self.begin(site.status)
        if message["method"] == "initialize":
            site.sessions.add(session := uuid.uuid4().hex)
        if session not in site.sessions:
            return self.begin(site.status_when_expired if session else 400)
        self.begin(200 if "id" in message else 202, session)
        return site.mcp.handle(message, self.send_event)

    def do_GET(self):
        self.begin(405)

    def do_DELETE(self):
        self.server.sessions.discard(self.headers["Mcp-Session-Id"])
        self.begin(200)

    def begin(self, status, session=None):
        self.send_response(status)
        if session:
            self.send_header("Mcp-Session-Id", session)
            self.send_header("Content-Type", "text/event-stream")
        self.end_headers()

    def send_event(self, message):
        self.wfile.write(f"data: {encode(message)}\n\n".encode())

    def log_message(self, *_):
        pass


def serve_http():
    site = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    site.mcp, site.sessions, site.authorizations = Server(), set(), set()
    site.status, site.status_when_expired = None, 404
    site.url = f"http://127.0.0.1:{site.server_port}/mcp"
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    return site


if __name__ == "__main__":
    serve_stdio(sys.argv[1:])
