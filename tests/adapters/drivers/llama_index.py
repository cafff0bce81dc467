from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import LLMMetadata
from llama_index.llms.openai import OpenAI

from haltwire.adapters.llama_index import govern


class AnyModel(OpenAI):
    """LlamaIndex's class knows OpenAI's own models alone."""

    @property
    def metadata(self):
        able = {"is_chat_model": True, "is_function_calling_model": True}
        return LLMMetadata(context_window=100_000, model_name=self.model, **able)


def model(address, api_key="made-up-key", **more):
    more.setdefault("max_retries", 0)
    return AnyModel("test-chat", api_base=f"{address}/v1", api_key=api_key, **more)


async def drive(task):
    llm = model(task.address, task.api_key, max_retries=task.retries)
    agent = FunctionAgent(llm=llm, tools=[task.shell], streaming=task.stream)
    return str(await govern(agent, side_effects=task.side_effects).run(task.prompt))
