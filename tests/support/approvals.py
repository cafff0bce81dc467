"""Ask for approvals and decide them, through a `Client`."""


async def request(client, run, tool="deploy", side_effect="write", **arguments):
    path = f"/v1/runs/{run}/approvals"
    return await client.post(path, tool=tool, sideEffect=side_effect, arguments=arguments)


async def ask(client, run=None, tool="deploy", side_effect="write", **arguments):
    answer = await request(client, run or await client.new_run(), tool, side_effect, **arguments)
    assert answer.status == 201, answer.body
    return answer.json


async def decide(client, approval, decision="approve", **fields):
    path = f"/v1/runs/{approval['runId']}/approve"
    return await client.post(path, approvalId=approval["id"], decision=decision, **fields)


async def look(client, approval, **query):
    return (await client.get(f"/v1/approvals/{approval['id']}", **query)).json
