"""haltwire: a governance runtime for AI agents.

Its names are those of `haltwire.sdk`, which is loaded when the first of them is used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.5.0"

if TYPE_CHECKING:
    from haltwire.sdk import *  # noqa: F403
else:

    def __getattr__(name):
        from importlib.util import find_spec

        # `from haltwire import cli` asks here first, and must not load the SDK.
        is_public = name.isidentifier() and not name.startswith("_")
        if name == "__all__" or (is_public and not find_spec(f"haltwire.{name}")):
            sdk = import_module("haltwire.sdk")
            globals().update({each: getattr(sdk, each) for each in ("__all__", *sdk.__all__)})
        if name not in globals():
            raise AttributeError(f"module 'haltwire' has no attribute {name!r}")
        return globals()[name]
