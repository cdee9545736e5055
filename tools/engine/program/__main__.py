"""`FILE THREADS SPLITTER ROUNDED`: prints its port once it is ready, and ends with its input."""

import codecs
import json
import os
import select
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .decoding import Decoder, Reply
from .model import Model, round_once


class Chat(BaseHTTPRequestHandler):
    """Ollama's /api/chat, as far as pairwatch uses it. An `expected` text is read as the reply."""

    model: Model
    decoder: Decoder

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            reply = self._reply(request)
        except Exception as error:  # A template is a stranger's program.
            return self._send(400, iter([{"error": str(error)}]))
        with closing(reply.sampler):
            self._send(200, self._parts(reply, request["model"]))

    def _reply(self, request: Any) -> Reply:
        options = {key: value for key, value in request["options"].items() if value is not None}
        prompt = self.model.prompt(request["messages"])
        if len(prompt) >= (size := min(options["num_ctx"], self.model.longest_context)):
            raise ValueError(f"the input length exceeds the context length of {size}")
        limit = min(len(prompt) + options["num_predict"], size)
        sampler = self.model.sampler(prompt, options, request.get("format"))
        expected = self.model.tokens(request.get("expected", ""))[: limit - len(prompt)]
        limit, choices = len(prompt + expected) if expected else limit, request.get("top_logprobs")
        return Reply(prompt, limit, sampler, choices or 0, self._is_open, expected)

    def _parts(self, reply: Reply, name: str) -> Iterator[dict[str, Any]]:
        decode, read = codecs.getincrementaldecoder("utf-8")("replace").decode, len(reply.tokens)
        count, given = 0, len(reply.expected)
        self.decoder.waiting.put(reply)
        while piece := reply.pieces.get():
            count, text = count + 1, decode(piece.text)
            part = {"message": {"role": "assistant", "content": text}, "done": False}
            if choices := [
                {"token": token.decode(errors="replace"), "logprob": logprob}
                for token, logprob in piece.choices
            ]:
                part["logprobs"] = [choices[0] | {"token": text, "top_logprobs": choices}]
            yield part
        yield {
            "model": name,
            "message": {"role": "assistant", "content": ""},
            "done": True,
            "done_reason": "length" if read + count == reply.limit and not given else "stop",
            "prompt_eval_count": read + given,
            "prompt_eval_cached_count": reply.recalled,
            "eval_count": 0 if given else count,
        }

    def _is_open(self) -> bool:
        """The client has no more to send, so anything to read is the end of the connection."""
        return not select.select([self.connection], [], [], 0)[0]

    def _send(self, status: int, parts: Iterator[dict[str, Any]]) -> None:
        """The decoder watches the connection, which must therefore stay until the last part."""
        self.send_response(status)
        self.end_headers()
        for part in parts:
            with suppress(ConnectionError):
                self.wfile.write(json.dumps(part).encode() + b"\n")


if __name__ == "__main__":
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    file, threads, splitter, rounded = sys.argv[1:]
    Chat.model = Model(round_once(file, rounded, int(threads)) if rounded else file, splitter)
    Chat.decoder = Decoder(Chat.model, int(threads))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Chat)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    Chat.decoder.run()
