"""TensorZero's Rust gateway, as its Python package embeds it, with no database or ledger."""

from pathlib import Path

from bench.harness.server import WORK, Launch
from bench.targets.install import pip_install
from bench.targets.target import Target
from bench.traffic.formats import CHAT
from bench.traffic.load import API_KEY

_VERSION = "2026.6.0"
_FOLDER = WORK / f"tensorzero-{_VERSION}"
_CONFIG = """
[gateway]
disable_pseudonymous_usage_analytics = true
observability.enabled = false

[models."{model}"]
routing = ["mock"]

[models."{model}".providers.mock]
type = "openai"
model_name = "{model}"
api_base = "{upstream}/v1/"
"""
_SERVE = """
import signal, tensorzero
gateway = tensorzero._start_http_gateway(
    config_file="tensorzero.toml",
    clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False,
)
signal.pause()
"""


class TensorZero(Target):
    name = "TensorZero"
    is_peer = True
    path_prefix = "/openai"
    model_prefix = "tensorzero::model_name::"

    def prepare(self) -> str:
        pip_install(_FOLDER, f"tensorzero=={_VERSION}")
        return _VERSION

    def launch(self, home: Path, upstream: str) -> Launch:
        (home / "tensorzero.toml").write_text(_CONFIG.format(model=CHAT.model, upstream=upstream))
        env = {"OPENAI_API_KEY": API_KEY, "TENSORZERO_DISABLE_PSEUDONYMOUS_USAGE_ANALYTICS": "1"}
        return Launch([_FOLDER / "bin/python", "-c", _SERVE], env, port=None)
