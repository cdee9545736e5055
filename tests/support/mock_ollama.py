"""A server that speaks Ollama's protocol from a script, and misbehaves on request."""

import hashlib
import json
import math
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_used_ports = set()


@dataclass
class Status:
    """Answer with an HTTP error."""

    code: int
    error: str = "something went wrong"


@dataclass
class Raw:
    """Answer with HTTP 200 and this body."""

    body: str


@dataclass
class Stream:
    """Stream `text`, then: done, length, cut (no last line), error, stall or endless.

    `choices` are the probabilities of the first token, sent if the request asks for logprobs.
    """

    text: str = ""
    then: str = "done"
    thinking: str = ""
    choices: dict[str, float] | None = None
    field: str = "reasoning_content"  # In which OpenAI's protocol carries the thinking.
    calls: tuple = ()  # Tool calls after the text: each a name, and arguments or their raw text.


class MockOllama:
    """`models` maps a tag to its replies: a list (the last repeats) or a function of the request.

    A reply is a string, a Stream, a Status or a Raw. `routes` gives a path a fixed JSON answer or a
    Status, and `details` adds to what /api/show says of a tag. Use as a context manager.
    """

    def __init__(self, models, *, sizes=None, capabilities=None, details=None, routes=None, port=0):
        self.details, self.routes = details or {}, routes or {}
        self.models = {_full(tag): replies for tag, replies in models.items()}
        self.sizes = {_full(tag): size for tag, size in (sizes or {}).items()}
        self.capabilities = {_full(tag): each for tag, each in (capabilities or {}).items()}
        self.requests = []
        self.blobs = []
        self.streaming = threading.Event()
        self.client_left = threading.Event()
        self._server = _listening(port)
        self._server.mock = self
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, request):
        tag = _full(request["model"])
        earlier = sum(_full(each["model"]) == tag for each in self.requests)
        self.requests.append(request)
        replies = self.models.get(tag, [Status(404, f"model '{tag}' not found")])
        reply = replies(request) if callable(replies) else replies[min(earlier, len(replies) - 1)]
        return Stream(reply) if isinstance(reply, str) else reply


def _listening(port):
    """Unless one is named, on a port that no mock has had: pairwatch remembers an address."""
    while True:
        server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        if port or server.server_port not in _used_ports:
            _used_ports.add(server.server_port)
            return server
        server.server_close()


def _full(tag):
    return tag if ":" in tag else f"{tag}:latest"


def _pieces(text):
    return re.findall(r"\s*\S+|\s+", text)


def _logprobs(request, reply):
    if not (reply.choices and request.get("logprobs")):
        return None
    top = [{"token": token, "logprob": math.log(p)} for token, p in reply.choices.items()]
    return [top[0] | {"top_logprobs": top[: request["top_logprobs"]]}]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        mock = self.server.mock
        if isinstance(answer := mock.routes.get(self.path), Status):
            return self._json(answer.code, {"error": answer.error})
        if answer is not None:
            return self._json(200, answer)
        listed = [
            {
                "name": tag,
                "model": tag,
                "digest": hashlib.sha256(tag.encode()).hexdigest(),
                "details": {"parameter_size": mock.sizes.get(tag, "14B")},
            }
            for tag in mock.models
        ]
        self._json(200, {"version": "0.0.1"} if self.path == "/api/version" else {"models": listed})

    def do_HEAD(self):
        self.send_response(200 if self.path in dict(self.server.mock.blobs) else 404)
        self.end_headers()

    def do_POST(self):
        mock = self.server.mock
        if self.path.startswith("/api/blobs/"):
            mock.blobs.append((self.path, b"".join(self._chunks())))
            return self._json(201, {})
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            abilities = mock.capabilities.get(_full(request["model"]), ["completion"])
            more = mock.details.get(request["model"], {})
            return self._json(200, {"capabilities": abilities} | more)
        seen = {"authorization": self.headers["Authorization"], "path": self.path}
        reply = mock.reply_to(request | seen)
        if isinstance(reply, Status):
            return self._json(reply.code, {"error": reply.error})
        self.send_response(200)
        openai = self.path.endswith("/chat/completions")
        self.send_header("Content-Type", "text/event-stream" if openai else "application/x-ndjson")
        self.end_headers()
        try:
            if isinstance(reply, Raw):
                return self.wfile.write(reply.body.encode())
            (self._openai if openai else self._ollama)(request, reply)
        except OSError:
            mock.client_left.set()

    def _chunks(self):
        size = None
        while size != 0:
            size = int(self.rfile.readline(), 16)
            yield self.rfile.read(size + 2)[:-2]

    def _ollama(self, request, reply):
        mock = self.server.mock

        def send(content="", thinking="", calls=None, **fields):
            message = {"role": "assistant", "content": content, "thinking": thinking or None}
            message["tool_calls"] = calls
            line = {"model": request["model"], "message": message, "done": False, **fields}
            self.wfile.write(json.dumps(line).encode() + b"\n")

        limit = request.get("options", {}).get("num_predict")
        pieces = _pieces(reply.text)
        thought = _pieces(reply.thinking)
        for piece in thought[:limit]:
            send(thinking=piece)
        is_short = limit is not None and len(thought + pieces) > limit
        thought, limit = thought[:limit], limit and max(limit - len(thought), 0)
        for count, piece in enumerate(pieces[:limit]):
            send(piece, logprobs=None if count else _logprobs(request, reply))
        for name, arguments in reply.calls:
            if isinstance(arguments, str):
                fault = {"error": f"error parsing tool call: raw='{arguments}', err=bad JSON"}
                return self.wfile.write(json.dumps(fault).encode() + b"\n")
            send(calls=[{"function": {"name": name, "arguments": arguments}}])
        mock.streaming.set()
        if reply.then == "error":
            self.wfile.write(b'{"error": "the model runner has stopped"}\n')
        elif reply.then == "stall":
            self.connection.settimeout(60)
            self.connection.recv(1)  # Returns when the client hangs up.
            mock.client_left.set()
        elif reply.then == "endless":
            for count in range(100_000):
                send(f" w{count}")
                if mock.closing.wait(0.001):
                    break
        elif reply.then != "cut":
            send(
                done=True,
                done_reason="length" if is_short or reply.then == "length" else "stop",
                eval_count=len(thought + pieces[:limit]),
                prompt_eval_count=sum(
                    len(m.get("content", "").split()) for m in request["messages"]
                ),
            )

    def _openai(self, request, reply):
        whole = [{reply.field: piece} for piece in _pieces(reply.thinking)]
        whole += [{"role": "assistant", "content": piece} for piece in _pieces(reply.text)]
        for index, (name, arguments) in enumerate(reply.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            parts = [{"id": f"call{len(request['messages'])}-{index}", "function": {"name": name}}]
            parts += [{"function": {"arguments": piece}} for piece in _pieces(text)]
            whole += [{"tool_calls": [{"index": index, **part}]} for part in parts]
        kept = whole[: request.get("max_tokens")]
        end = ({}, "stop" if kept == whole else "length")
        for count, (delta, reason) in enumerate([*((delta, None) for delta in kept), end]):
            choice = {"index": 0, "delta": delta, "finish_reason": reason}
            if not count and (logprobs := _logprobs(request, reply)):
                choice["logprobs"] = {"content": logprobs}
            chunk = {"id": "1", "model": request["model"], "choices": [choice]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def _json(self, code, body):
        data = json.dumps(body).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
