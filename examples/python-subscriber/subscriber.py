"""Prints each pod event that podferry posts. It needs only Python's standard library."""

import hmac
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

AUTHORIZATION = f"Bearer {os.environ['FUNCTION_TOKEN']}".encode()


class Subscriber(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), AUTHORIZATION):
            return self.send_error(401)
        phase = json.loads(body).get("status", {}).get("phase")
        print(f"{self.headers['ce-type']} {unquote(self.headers['ce-subject'])} {phase}", flush=True)
        # Any 2xx acknowledges the event. After anything else, it comes again.
        self.send_response(204)
        self.end_headers()


address = (os.environ.get("ADDRESS", "127.0.0.1"), int(os.environ.get("PORT", 8080)))
ThreadingHTTPServer(address, Subscriber).serve_forever()
