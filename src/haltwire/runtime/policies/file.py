"""The operator's YAML file."""

from pathlib import Path

import msgspec
import yaml

from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.wire.policies import PolicyFile


def read_policy_file(path: Path) -> PolicyFile:
    """Every bundle in the result compiles. Raises `SetupError`."""
    try:
        file = msgspec.convert(yaml.safe_load(path.read_text("utf-8-sig")), PolicyFile)
        for policy in file.policies:
            compile_bundle(policy)
    except (OSError, ValueError, yaml.YAMLError, Refused) as error:
        raise SetupError(f"{path}: {error}") from None
    return file
