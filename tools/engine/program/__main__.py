"""`FILE THREADS SPLITTER`: prints its port once the model is loaded, and ends with its input."""

import codecs
import json
import os
import select
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from typing import Any

from .decoding import Decoder


class Chat(BaseHTTPRequestHandler):
    """Ollama's /api/chat, as far as pairwatch uses it. One request is answered at a time."""

    decoder: Decoder
    turn = threading.Lock()

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.turn, suppress(ConnectionError):
            try:
                prompt = self.decoder.prompt(request["messages"])
                size = min(request["options"]["num_ctx"], self.decoder.longest_context)
                if len(prompt) >= size:
                    raise ValueError("the input length exceeds the context length")
            except Exception as error:  # A template is a stranger's program.
                return self._send(400, iter([{"error": str(error)}]))
            self._send(200, self._parts(prompt, size - len(prompt), request))

    def _parts(self, prompt: list[int], room: int, request: Any) -> Iterator[dict[str, Any]]:
        options = {key: value for key, value in request["options"].items() if value is not None}
        limit = min(options["num_predict"], room)
        decode, count = codecs.getincrementaldecoder("utf-8")("replace").decode, 0
        reply = self.decoder.reply(prompt, options, request.get("format"), self._is_open)
        with closing(reply):
            for piece, row in islice(reply, limit):
                count, text = count + 1, decode(piece)
                part = {"message": {"role": "assistant", "content": text}, "done": False}
                if number := request.get("top_logprobs"):
                    choices = [
                        {"token": token.decode(errors="replace"), "logprob": logprob}
                        for token, logprob in self.decoder.choices(row, number)
                    ]
                    part["logprobs"] = [choices[0] | {"top_logprobs": choices}]
                yield part
        yield {
            "model": request["model"],
            "message": {"role": "assistant", "content": ""},
            "done": True,
            "done_reason": "length" if count == limit else "stop",
            "prompt_eval_count": len(prompt),
            "prompt_eval_cached_count": self.decoder.recalled,
            "eval_count": count,
        }

    def _is_open(self) -> bool:
        """The client has no more to send, so anything to read is the end of the connection."""
        return not select.select([self.connection], [], [], 0)[0]

    def _send(self, status: int, parts: Iterator[dict[str, Any]]) -> None:
        self.send_response(status)
        self.end_headers()
        for part in parts:
            self.wfile.write(json.dumps(part).encode() + b"\n")


if __name__ == "__main__":
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    Chat.decoder = Decoder(sys.argv[1], int(sys.argv[2]), sys.argv[3])
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
