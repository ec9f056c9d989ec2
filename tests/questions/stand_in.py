"""A stand-in for an OpenAI-compatible server, on loopback, that does what a test tells it."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "dummy-key-for-tests-7f3a"


def says(content, **choice):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content}, **choice}]}


def by_last_word(prompt):
    """Yes if the text holds the question's last word."""
    text, question = prompt.split('"')[1], prompt.rstrip("?").split()[-1]
    return says("Yes." if question in text.split() else "no")


class StandIn(ThreadingHTTPServer):
    """`respond` turns a prompt into a status and a body, which is sent as JSON unless bytes."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond, self.prompts, self.keys = by_last_word, [], set()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = request["messages"][0]["content"]
        self.server.prompts.append(prompt)
        self.server.keys.add(self.headers["Authorization"].removeprefix("Bearer "))
        status, body = self.server.respond(prompt)
        with contextlib.suppress(ConnectionError):  # the client has timed out
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
