"""Ten calls through the official clients, each on the last one's answer, and one MCP side effect.

With CRASH set to `script` or `wrapper`, that process is killed before the seventh.
"""

import asyncio
import os
import signal

import anthropic
import openai


async def wipe():
    from mcp import Client
    from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

    headers = {"Authorization": f"Bearer {os.environ['HALTWIRE_KEY']}"}
    async with create_mcp_http_client(headers) as http:
        address = f"{os.environ['HALTWIRE_URL']}/mcp/box"
        async with Client(streamable_http_client(address, http_client=http)) as client:
            return (await client.call_tool("wipe")).content[0].text


def ask(number, prompt):
    turns = [{"role": "user", "content": prompt}]
    if number % 3 == 0:
        with claude.messages.stream(model="test-msg", max_tokens=99, messages=turns) as stream:
            return stream.get_final_text()
    if number % 3 == 1:
        reply = gpt.chat.completions.create(model="test-chat", max_tokens=99, messages=turns)
        return reply.choices[0].message.content
    with gpt.responses.stream(model="test-chat", max_output_tokens=99, input=prompt) as stream:
        return stream.get_final_response().output_text


if __name__ == "__main__":
    gpt, claude = openai.OpenAI(), anthropic.Anthropic()
    said = asyncio.run(wipe()) if os.getenv("WIPE") else ""
    for number in range(1, 11):
        if number == 7 and (victim := os.getenv("CRASH")):
            if victim == "wrapper":
                os.kill(os.getppid(), signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)
        print(said := ask(number, f"Go on from: {said}"), flush=True)
