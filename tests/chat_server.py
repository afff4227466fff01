"""A loopback server that speaks OpenAI's chat completions, and a model for it that knows the check's cases."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from model.learned.language_model.check import PASSWORDS, cases, reading_question
from model.learned.language_model.task import quoted
from tests.mock_ehr.web import Request, Response, WebServer


@dataclass(frozen=True)
class Asked:
    task: str
    instructions: str
    text: str
    request: Request

    def passages(self):
        """By number."""
        found = re.findall(r'^\[(\d+)\] (".*")', self.text, re.MULTILINE)
        return {int(number): json.loads(text) for number, text in found}

    def criteria(self):
        """Of a request to draft, by number."""
        found = re.findall(r'^(\d+)\. (?:In|Ex)clusion: (".*")$', self.text, re.MULTILINE)
        return {int(number): json.loads(text) for number, text in found}


class MockChat:
    """`model` gives the reply's JSON, its text, or a whole `Response`. If it gives None, `knows_the_check` replies."""

    def __init__(self, model: Callable[[Asked], object] = lambda _: None, **options):
        self.model, self.serves, self.asked = model, "mock-1", []
        self._server = WebServer(self._answer, **options)
        self.url = f"{self._server.origin}/v1"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.stop()

    def _answer(self, request):
        if (request.method, request.path) != ("POST", "v1/chat/completions"):
            return Response(404)
        body = request.json
        system, user = (message["content"] for message in body["messages"])
        self.asked.append(asked := Asked(body["response_format"]["json_schema"]["name"], system, user, request))
        reply = self.model(asked)
        reply = knows_the_check(asked) if reply is None else reply
        return reply if isinstance(reply, Response) else completion(reply, model=self.serves)


def completion(reply, *, model="mock-1", finish_reason="stop", **more):
    message = {"role": "assistant", "content": reply if isinstance(reply, str) else json.dumps(reply)}
    return Response(200, {"model": model, "choices": [{"message": message, "finish_reason": finish_reason}], **more})


def verdict(verdict, *passages, reason="So it seems."):
    return {"reason": reason, "passages": list(passages), "verdict": verdict}


def knows_the_check(asked):
    match asked.task:
        case "schema_probe":
            return {"tide": "ebb-417"}
        case "length_probe":
            return {"passwords": [word for word in PASSWORDS if word in asked.text]}
        case "outline":
            return {"arms": [], "population": []}
        case "rules":
            known = {quoted(case["criterion"]): case["rules"][0] for case in cases()["drafting"]}
            written = {number: known.get(quoted(text), "") for number, text in asked.criteria().items()}
            return {"rules": [{"number": number, "rule": rule} for number, rule in written.items()]}
    for case in (*cases()["reading"], *cases()["orders"]):
        if reading_question(case).prompt.text == asked.text:
            return verdict(case["verdict"], *case.get("passages", ()))
    return verdict("unknown")
