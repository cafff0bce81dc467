"""LangChain and LangGraph: `create_agent(model, tools, middleware=[Haltwire()])`.

In a graph built by hand, the same object gives `.model(model)` and `.tool_node(tools)`.
"""

from haltwire.adapters.extras import needs_extra

with needs_extra("langchain"):
    from haltwire.adapters.langchain.middleware import Haltwire

__all__ = ["Haltwire"]
