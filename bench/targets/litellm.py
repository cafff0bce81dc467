"""LiteLLM's proxy with one worker, a master key and no database, so it keeps no ledger."""

import json
from pathlib import Path

from bench.harness.server import WORK, Launch, free_port
from bench.targets.install import pip_install
from bench.targets.target import Target
from bench.traffic.formats import CHAT
from bench.traffic.load import API_KEY

_VERSION = "1.108.22"
_FOLDER = WORK / f"litellm-{_VERSION}"
_FETCHED_UNLESS_LOCAL = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
)


class LiteLLM(Target):
    name = "LiteLLM"
    is_peer = True

    def prepare(self) -> str:
        pip_install(_FOLDER, f"litellm[proxy]=={_VERSION}")
        return _VERSION

    def launch(self, home: Path, upstream: str) -> Launch:
        route = {"model": f"openai/{CHAT.model}", "api_base": f"{upstream}/v1", "api_key": API_KEY}
        config = {
            "model_list": [{"model_name": CHAT.model, "litellm_params": route}],
            "litellm_settings": {"telemetry": False},
            "general_settings": {"master_key": API_KEY},
        }
        (home / "config.yaml").write_text(json.dumps(config))
        port = free_port()
        options = ["--config", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
        env = {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"}
        env |= {f"LITELLM_LOCAL_{name}": "True" for name in _FETCHED_UNLESS_LOCAL}
        return Launch([_FOLDER / "bin/litellm", *options], env, port)
