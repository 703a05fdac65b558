"""An OpenAI-style server on loopback, which answers as a test tells it to."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import goap


def completion(content, finish_reason="stop", **message):
    choice = {"index": 0, "finish_reason": finish_reason}
    choice["message"] = {"role": "assistant", "content": content, **message}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    body = {"id": "1", "object": "chat.completion", "service_tier": "default"}
    return 200, body | {"choices": [choice], "usage": usage}


def says(value):
    return completion(json.dumps(value))


def first_option(request):
    schema = request["response_format"]["json_schema"]["schema"]
    return says({"means": schema["properties"]["means"]["enum"][0]})


def states(*statements):
    return says({"answer": {"statements": list(statements)}})


def fails(status, message="it went wrong", code=None, headers=(), **more):
    return status, {"error": {"message": message, "type": code, "code": code, **more}}, headers


def too_late(request):
    time.sleep(0.6)
    return says({})


class ModelServer(ThreadingHTTPServer):
    """A reply is a status, a body and any headers, or a function of the request.

    The last one repeats.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests, self.headers, self.fetched = [], [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def model(self, *replies, name="mock", **options):
        self.replies = list(replies)
        return goap.Model(name, api_base=self.url, **options)

    def schemas(self):
        return [request["response_format"]["json_schema"] for request in self.requests]

    def handle_error(self, request, client_address):
        """A client that has timed out has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetched.append(self.path)
        self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.requests.append(request)
        server.headers.append(str(self.headers))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        status, body, *headers = reply(request) if callable(reply) else reply
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in dict(*headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
