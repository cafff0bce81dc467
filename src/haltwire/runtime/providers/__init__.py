"""The way to each provider: which one a model goes to, and with what headers and credential."""

from haltwire.runtime.providers.routes import Route, relayed_headers
from haltwire.runtime.providers.sending import Providers, proxy_for

__all__ = ["Providers", "Route", "proxy_for", "relayed_headers"]
