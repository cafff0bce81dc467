"""Where spans go, by OpenTelemetry's own variables. The SDK reads the rest of them itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from haltwire.runtime.environment import Environment

_OTLP = "OTEL_EXPORTER_OTLP_"

Variables = Mapping[str, str]


@dataclass(frozen=True)
class Export:
    endpoint: str = field(repr=False)
    protocol: str
    headers: str = field(repr=False)
    is_insecure: bool
    service_name: str


def load_export(env: Environment) -> Export | None:
    """None if export is off. An address from `.env` is sent no header from elsewhere."""
    both = (env.process, env.file)

    def first(*names: str, sources: tuple[Variables, ...] = both) -> str:
        return next((source[name] for source in sources for name in names if name in source), "")

    def option(name: str, sources: tuple[Variables, ...] = both) -> str:
        return first(f"{_OTLP}TRACES_{name}", _OTLP + name, sources=sources)

    exporters = (first("OTEL_TRACES_EXPORTER") or "otlp").lower()
    if "otlp" not in exporters or first("OTEL_SDK_DISABLED").lower() == "true":
        return None
    sources = both if option("ENDPOINT", (env.process,)) else both[1:]
    if not (endpoint := option("ENDPOINT", sources)):
        return None
    protocol = option("PROTOCOL").lower() or "grpc"
    if protocol != "grpc" and f"{_OTLP}TRACES_ENDPOINT" not in sources[0]:
        endpoint = f"{endpoint.rstrip('/')}/v1/traces"
    return Export(
        endpoint=endpoint,
        protocol=protocol,
        headers=option("HEADERS", sources),
        is_insecure=endpoint.startswith("http://") or option("INSECURE", sources).lower() == "true",
        service_name=first("OTEL_SERVICE_NAME"),
    )
