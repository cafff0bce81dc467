"""An agent that writes OpenBox's events by hand, as bytes with no content type."""

import json
from base64 import b64encode
from contextlib import contextmanager
from uuid import uuid4

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.books import connect

EVALUATE, APPROVAL = "/api/v1/governance/evaluate", "/api/v1/governance/approval"
DID = "did:aip:2f1c9c1e-6a0b-4c57-9d55-0f6f2b1a7e10"
SEED = bytes(range(32))
PUBLIC_KEY = b64encode(
    Ed25519PrivateKey.from_private_bytes(SEED).public_key().public_bytes_raw()
).decode()


@contextmanager
def broken(ledger):
    with connect(ledger) as db:
        db.execute("ALTER TABLE control RENAME TO gone")
        try:
            yield
        finally:
            db.execute("ALTER TABLE gone RENAME TO control")


async def new_token(haltwire, name="bot", **fields):
    answer = await haltwire.operator.post("/v1/keys", name=name, openbox=True, **fields)
    assert answer.status == 201, answer.body
    return answer.json["token"]


def http(url, method="GET", **more):
    return {"hook_type": "http_request", "http_method": method, "http_url": url, **more}


def sql(statement, system="postgresql"):
    first_word = statement.split(" ")[0].upper()
    about = {"db_system": system, "db_operation": first_word, "db_statement": statement}
    return {"hook_type": "db_query", **about}


def file(path, operation="read"):
    return {"hook_type": "file_operation", "file_path": path, "file_operation": operation}


class Agent:
    def __init__(self, haltwire, token, run="run", engine="base"):
        self.haltwire, self.token, self.engine = haltwire, token, engine
        self.ids = {"workflow_id": "flow", "run_id": run}

    @classmethod
    async def new(cls, haltwire, name="bot", **fields):
        return cls(haltwire, await new_token(haltwire, name, **fields))

    def in_run(self, run):
        return Agent(self.haltwire, self.token, run, self.engine)

    async def post(self, path, body, **headers):
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        headers["X-OpenBox-SDK-Version"] = f"openbox-{self.engine}-python-v1.0.0"
        options = {"skip_auto_headers": ["Content-Type"], "allow_redirects": False}
        return await self.haltwire.request("POST", path, data=body, headers=headers, **options)

    def body(self, kind, **fields):
        event = {"event_type": kind, **self.ids, "workflow_type": "Support", "novel": 1, **fields}
        return json.dumps(event).encode()

    async def send(self, kind, **fields):
        answer = await self.post(EVALUATE, self.body(kind, **fields))
        assert answer.status == 200, answer.body
        return answer.json

    async def start(self, type, id, *input, **fields):
        about = {"activity_id": id or str(uuid4()), "activity_type": type}
        return await self.send("ActivityStarted", **about, activity_input=input, **fields)

    async def end(self, type, id, **fields):
        return await self.send("ActivityCompleted", activity_id=id, activity_type=type, **fields)

    async def tool(self, name, id=None, **arguments):
        return await self.start(name, id, arguments)

    async def model(self, id=None, prompt="Hello", **fields):
        return await self.start("llm_call", id, {"prompt": prompt}, **fields)

    async def used(self, id, input=1000, output=100, model="test-chat", **more):
        usage = {"llm_model": model, "input_tokens": input, "output_tokens": output, **more}
        return await self.end("llm_call", id, result=usage)

    async def hook(self, span, stage="started", tool="fetch", id="a"):
        spans = [{"stage": stage, **span}]
        return await self.start(tool, id, hook_trigger=True, spans=spans, span_count=1)

    async def poll(self, id):
        answer = await self.post(APPROVAL, json.dumps({**self.ids, "activity_id": id}))
        assert answer.status == 200 and answer.json["action"] == answer.json["verdict"]
        return answer.json

    async def run(self, key="bot"):
        runs = (await self.haltwire.operator.get("/v1/runs", key=key)).json
        (run,) = [run for run in runs if run["metadata"]["run_id"] == self.ids["run_id"]]
        return run

    async def read(self, what):
        return (
            await self.haltwire.operator.get(f"/v1/runs/{(await self.run())['id']}/{what}")
        ).json

    async def decide(self, answer, decision="approve", **fields):
        path, id = f"/v1/runs/{(await self.run())['id']}/approve", answer["approval_id"]
        return await self.haltwire.operator.post(path, decision=decision, approvalId=id, **fields)


def verdicts(*answers):
    return [answer["verdict"] for answer in answers]
