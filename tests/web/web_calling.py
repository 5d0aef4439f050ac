"""Calls a real server, run in a thread, as its page does."""

import json
import socket
import threading
import time
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode

import uvicorn

from skyfollow.web.app import Settings, create_app


class Answer(NamedTuple):
    status: int
    headers: object
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)


class Client:
    def __init__(self, *sources, video=("scene.mp4",), token=None, **settings):
        app = create_app(Settings([str(source) for source in sources], **settings), token)
        self.video, self._listener = video, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=[[self._listener]])
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._server.should_exit = True
        self._thread.join()

    def call(self, path, body=None, method=None, headers=None, **query):
        """A header that is None is left out."""
        headers = {"X-Skyfollow": "page", "Content-Type": "application/json", **(headers or {})}
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        address = f"/{path}?{urlencode({'video': self.video, **query}, doseq=True)}"
        connection = HTTPConnection("127.0.0.1", self.port, timeout=300)
        sent = {name: value for name, value in headers.items() if value is not None}
        connection.request(method or ("GET" if body is None else "POST"), address, content, sent)
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read())
        connection.close()
        return answer

    def ask(self, path, body=None, **query):
        answer = self.call(f"api/{path}", body, **query)
        assert answer.status == 200, answer.content
        return answer.json

    def until(self, path, body, is_done):
        for _ in range(3000):
            if is_done(answer := self.ask(path, body)):
                return answer
            time.sleep(0.1)
        raise TimeoutError(path)

    def edit(self, action, **fields):
        """The project once any tracking that follows is done."""
        failure = self.ask("project", {"edit": {"action": action, **fields}})["failure"]
        project = self.until("project", {}, lambda project: project["failure"] or not project["job"])
        assert (failure or project["failure"]) is None
        return project

    def refusal(self, action, **fields):
        answer = self.call("api/project", {"edit": {"action": action, **fields}})
        assert answer.status == 400
        return answer.json["detail"]

    def export(self, format="csv"):
        progress = self.until(f"exports/{self.ask('exports', {'format': format})['id']}", None, lambda a: a["link"])
        return self.call(progress["link"], headers={"X-Skyfollow": None}).content

    def lines(self):
        """The CSV's rows."""
        return self.export().decode().splitlines()[1:]
