"""A plain HTTP client for a server that a test has started."""

import csv
import io
import json
from contextlib import closing
from email.message import Message
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode


class Answer(NamedTuple):
    status: int
    headers: Message
    text: str

    @property
    def message(self):
        return json.loads(self.text)["message"]


def request(port, target, method="GET", **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, target, headers=headers)
        answer = connection.getresponse()
        return Answer(answer.status, answer.headers, answer.read().decode("utf-8-sig"))


def get(server, target):
    return request(server.port, target, Authorization=f"Bearer {server.token}")


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def call(server, name, **query):
    answer = get(server, f"/api/{name}?{urlencode(query)}")
    assert answer.status == 200, answer.text
    return rows_of(answer.text) if name.endswith(".csv") else json.loads(answer.text)
