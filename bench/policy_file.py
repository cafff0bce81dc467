"""The policy file of a daemon that is to be measured under rules."""

import json
from collections.abc import Mapping
from pathlib import Path


def write_policy(path: Path, bundle: Mapping[str, object], **sections: object) -> dict[str, str]:
    """`bundle` becomes the default one. Gives the setting that names the file."""
    policies = [{"name": "default", **bundle}]
    path.write_text(json.dumps({"schemaVersion": 1, "policies": policies, **sections}))
    return {"HALTWIRE_POLICY_FILE": str(path)}
