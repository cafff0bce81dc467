"""LangChain's `create_agent`, on the chat format."""

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from openai import DefaultAsyncHttpxClient

from haltwire.adapters.langchain import Haltwire


def model_at(address, api_key="made-up-key", max_retries=0, **options):
    base_url = f"{address}/v1"
    return ChatOpenAI(
        model="test-chat", base_url=base_url, api_key=api_key, max_retries=max_retries, **options
    )


async def drive(task):
    async with DefaultAsyncHttpxClient() as http:
        model = model_at(task.address, task.api_key, task.retries, http_async_client=http)
        middleware = [Haltwire(side_effects=task.side_effects)]
        agent = create_agent(model, [task.shell], middleware=middleware)
        asked = {"messages": [task.prompt]}
        if not task.stream:
            return (await agent.ainvoke(asked))["messages"][-1].text
        pieces = [piece async for piece, _ in agent.astream(asked, stream_mode="messages")]
        return "".join(piece.text for piece in pieces if piece.id == pieces[-1].id)
