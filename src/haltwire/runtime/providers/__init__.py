"""The way to each provider: which one a model goes to, and with what headers and credential."""

from haltwire.runtime.providers.routes import Route, relayed_headers
from haltwire.runtime.providers.sending import Providers

__all__ = ["Providers", "Route", "relayed_headers"]
