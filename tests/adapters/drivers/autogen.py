from autogen_ext.models.openai import OpenAIChatCompletionClient

from haltwire.adapters.autogen import GovernedAgent

ABLE = dict.fromkeys(["vision", "function_calling", "json_output", "structured_output"], True)


def model(address, api_key="made-up-key", max_retries=0, **more):
    return OpenAIChatCompletionClient(
        model="test-chat",
        base_url=f"{address}/v1",
        api_key=api_key,
        max_retries=max_retries,
        model_info={"family": "unknown", **ABLE},
        **more,
    )


async def drive(task):
    agent = GovernedAgent(
        "tidier",
        client := model(task.address, task.api_key, task.retries),
        tools=[task.shell],
        model_client_stream=task.stream,
        max_tool_iterations=20,
        side_effects=task.side_effects,
    )
    try:
        return (await agent.run(task=task.prompt)).messages[-1].content
    finally:
        await client.close()
