"""A stand-in for a System One server. Its answers are scripted and say nothing about Jev's quality."""

import json
import threading

from s1a.loopback import Response


def json_response(body, status=200, **headers):
    return Response(json.dumps(body), status, "application/json", headers)


class JevServer:
    """`weigh(state, question, outcome)` gives each outcome a weight; `script` holds replies to send first."""

    def __init__(self):
        self.requests = []
        self.headers = []
        self.script = []
        self.max_options = 255
        self.weigh = lambda state, question, outcome: 1.0
        self.edit = lambda reply: None
        self.released = threading.Event()

    def __call__(self, request):
        body = json.loads(request.body)
        self.requests.append(body)
        self.headers.append(request.headers)
        if self.script:
            scripted = self.script.pop(0)
            if scripted == "silence":
                self.released.wait(30)
                return Response(status=504)
            return scripted
        for question in body["questions"].values():
            if question["type"] == "choice" and not 2 <= len(question["criteria"]) <= self.max_options:
                return json_response({"detail": [{"loc": ["body"], "msg": "option count", "type": "x"}]}, 422)
        reply = {
            "model": "jev-stand-in",
            "answers": {key: self.answer(body["state"], q) for key, q in body["questions"].items()},
            "usage": {"input_tokens": 1000, "output_tokens": 10},
        }
        self.edit(reply)
        return json_response(reply)

    def answer(self, state, question):
        kind = question["type"]
        if kind == "noul":
            outcomes = ["true", "false"]
        elif kind == "choice":
            outcomes = list(question["criteria"])
        else:
            outcomes = [str(level) for level in range(len(question["criteria"]))]
        weights = {outcome: self.weigh(state, question, outcome) for outcome in outcomes}
        odds = {outcome: weight / sum(weights.values()) for outcome, weight in weights.items()}
        if kind == "noul":
            return {"type": kind, "noul": odds["true"]}
        answer = {"type": kind, "probabilities": odds, "confidence": 0.123}
        if kind == "choice":
            return answer | {"choice": max(odds, key=odds.get)}
        return answer | {"score": 0.0, "legend": dict(zip(outcomes, question["criteria"], strict=True))}
