"""Made-up AWS settings, and botocore as the judge of what is sent to Bedrock."""

import base64
import re
from functools import cache

from botocore.config import Config
from botocore.session import Session
from botocore.validate import ParamValidator

SONNET = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
SONNET_PRICE = {
    "inputPerM": 3.3,
    "cacheReadPerM": 0.33,
    "cacheWritePerM": 4.125,
    "outputPerM": 16.5,
}
AWS = {
    "AWS_REGION": "eu-west-1",
    "AWS_ACCESS_KEY_ID": "made-up-id",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret",
    "AWS_SESSION_TOKEN": "made-up-token",
}
PNG = "data:image/png;base64," + base64.b64encode(b"\x89PNG" * 9).decode()
PDF = "data:application/pdf;base64," + base64.b64encode(b"%PDF-1.7").decode()


def real_client(provider):
    region, *keys = AWS.values()
    session = Session()
    session.set_credentials(*keys)
    config = Config(retries={"total_max_attempts": 1}, proxies={})
    return session.create_client(
        "bedrock-runtime", region, endpoint_url=provider.url, config=config
    )


@cache
def _request_shape():
    return Session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape


def check_against_service_model(model, body):
    report = ParamValidator().validate({"modelId": model, **body}, _request_shape())
    assert not report.has_errors(), report.generate_report()
    _check_what_the_validator_leaves(body, _request_shape())


def _check_what_the_validator_leaves(value, shape):
    if shape.type_name == "structure" and not shape.is_document_type:
        for name, member in value.items():
            _check_what_the_validator_leaves(member, shape.members[name])
    elif shape.type_name == "list":
        for item in value:
            _check_what_the_validator_leaves(item, shape.member)
    elif shape.type_name == "string":
        assert value in (shape.enum or [value])
        assert len(value) <= shape.metadata.get("max", len(value))
        assert re.fullmatch(shape.metadata.get("pattern", "(?s).*"), value)
