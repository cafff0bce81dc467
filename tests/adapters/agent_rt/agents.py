"""A real `AgentLoop`, with a scripted model and tools that note their calls."""

import asyncio
import inspect

import agent_rt as rt

AGENT = rt.AgentConfig("helper", "Be brief.", rt.ModelSettings("test-chat"))
USAGE = rt.ModelUsage(1000, 100, 1100)
PRIVATE, MASKED = "Write to ada@example.com", "Write to [EMAIL]"


def says(role, text, *calls):
    return rt.ModelMessage(role, (rt.ContentPart("text", text),), calls)


def asking(text="Hello"):
    return [says("user", text)]


def request(text="Hello", **fields):
    return rt.ModelRequest(asking(text), **{"model": "test-chat", **fields})


def call(name="work", **arguments):
    return rt.ToolCall(f"call-{name}-{len(str(arguments))}", name, arguments)


def reply(*calls, text="Done.", usage=USAGE, model="test-chat"):
    finish = "tool_calls" if calls else "stop"
    return rt.ModelResponse(says("assistant", text, *calls), model, usage, finish)


def user_texts(sent):
    return [
        p.text for m in sent.messages if m.role == "user" for p in m.content if p.text is not None
    ]


async def acted(step):
    """A step is a value to give, an error to raise or a function to call for either."""
    step = step() if callable(step) else step
    step = await step if inspect.isawaitable(step) else step
    if isinstance(step, Exception):
        raise step
    return step


async def ignore(event):
    pass


class Hang:
    """A step that never ends by itself."""

    def __init__(self):
        self.reached, self.was_cancelled = asyncio.Event(), False

    async def __call__(self):
        self.reached.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.was_cancelled = True


class PlainModel:
    """Its step is chosen by how many turns the model has had. After the last, it is done."""

    name = "openai"

    def __init__(self, *steps):
        self.steps, self.requests = steps, []

    async def complete(self, request):
        self.requests.append(request)
        turn = sum(message.role == "assistant" for message in request.messages)
        return await acted(self.steps[turn] if turn < len(self.steps) else reply())


class Model(PlainModel):
    open_streams = 0

    async def stream(self, request):
        self.open_streams += 1
        try:
            yield rt.ModelStreamEvent("text_delta", text="Do")
            response = await self.complete(request)
            yield rt.ModelStreamEvent("text_delta", text="ne.")
            yield rt.ModelStreamEvent("completed", response=response)
        finally:
            self.open_streams -= 1


class Tools:
    """Both a registry's handlers and an executor."""

    def __init__(self, **steps):
        self.steps, self.ran = steps or {"work": "worked"}, []

    async def execute(self, call, cancellation_token=None):
        self.ran.append(call.name)
        return await acted(self.steps[call.name])

    def registry(self, handled=True, hooks=None, **definition):
        registry = rt.ToolRegistry(hooks)
        for name in self.steps:
            tool = rt.ToolDefinition(name, "Does its job.", {"type": "object"}, **definition)
            handler = lambda arguments, _, name=name: self.execute(call(name))  # noqa: E731
            registry.register(tool, handler=handler if handled else None)
        return registry


def loop_of(model=None, tools=None, **definition):
    """By default the model asks for the tool `work` once."""
    registry = (tools or Tools()).registry(**definition)
    return rt.AgentLoop(model or Model(reply(call())), tool_registry=registry)
