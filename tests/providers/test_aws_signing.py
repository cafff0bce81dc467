"""Where Bedrock's credentials come from, and what is signed with them."""

import asyncio
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from haltwire.kernel.errors import Refused
from haltwire.runtime.environment import Environment
from haltwire.runtime.providers import Providers, Route
from haltwire.runtime.settings import load_settings
from tests.support.bedrock import AWS, SONNET, real_client
from tests.support.client import until
from tests.support.wires import CHAT, plain_and_streamed

ARN = f"arn:aws:bedrock:eu-west-1:123456789012:inference-profile/{SONNET}"
PROFILE = "[profile work]\nregion = ap-south-1\naws_access_key_id = work\naws_secret_access_key = s"


@pytest.fixture
def config():
    return Path(os.environ["AWS_CONFIG_FILE"])


@pytest.fixture
def sign(tmp_path, data_dir):
    """Sign an empty request under these settings, and send it nowhere."""

    async def sign(process, dotenv=""):
        (tmp_path / ".env").write_text(dotenv)
        env = Environment({"HALTWIRE_DATA_DIR": str(data_dir), **process}, tmp_path / ".env")
        settings = load_settings(env)
        providers, bedrock = Providers(settings), settings.providers["bedrock"]
        try:
            return await providers.signed(Route(bedrock, bedrock.base_url, {}, "", 0), "/", b"")
        finally:
            await providers.close()

    return sign


def signer_of(headers):
    """The key's id and the region."""
    id, _, region, *_ = headers["Authorization"].partition("Credential=")[2].split("/")
    return id, region


@plain_and_streamed
@pytest.mark.parametrize("model", [SONNET, ARN], ids=["id", "arn"])
async def test_the_signature_is_a_real_clients(start, provider, monkeypatch, model, stream):
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: datetime(2026, 1, 2))
    haltwire = await start(**AWS)
    run = await haltwire.new_run(dollars=0.01)
    own = {"User-Agent": "private", "X-Title": "private", "X-Amz-Date": "private"}

    await haltwire.call(CHAT, run, model=model, stream=stream, headers=own, query="?private=1")
    (ours,) = provider.calls
    client = real_client(provider)
    client.meta.events.register("before-call", lambda params, **_: params.update(body=ours.body))
    (client.converse_stream if stream else client.converse)(modelId=model)

    theirs = provider.calls[1]
    assert ours.output_limit < 1000 and "%3A" in ours.raw_path
    assert ours.raw_path == theirs.raw_path
    for name in ("Authorization", "X-Amz-Date", "X-Amz-Security-Token", "Content-Type", "Host"):
        assert ours.headers[name] == theirs.headers[name]
    assert "private" not in str(ours.headers) + ours.query


async def test_keys_in_a_dotenv_sign_for_the_regions_own_address(sign):
    route = await sign({}, "\n".join(f"{name}={value}" for name, value in AWS.items()))

    assert route.provider.base_url == "https://bedrock-runtime.eu-west-1.amazonaws.com"
    assert route.api_url == route.provider.base_url
    assert signer_of(route.headers) == ("made-up-id", "eu-west-1")
    assert route.headers["X-Amz-Security-Token"] == "made-up-token"


async def test_a_token_in_a_dotenv_does_not_join_other_keys(sign):
    route = await sign(AWS | {"AWS_SESSION_TOKEN": ""}, "AWS_SESSION_TOKEN=stale")

    assert "X-Amz-Security-Token" not in route.headers


@pytest.mark.parametrize(
    ("variables", "region"),
    [
        ({}, "ap-south-1"),
        ({"AWS_DEFAULT_REGION": "us-west-2"}, "us-west-2"),
        ({"AWS_DEFAULT_REGION": "us-west-2", "AWS_REGION": "us-gov-west-1"}, "us-gov-west-1"),
    ],
)
async def test_a_profile_gives_what_the_variables_do_not(sign, config, variables, region):
    config.write_text(PROFILE)

    route = await sign({"AWS_PROFILE": "work", **variables})

    assert signer_of(route.headers) == ("work", region)


async def test_an_address_from_a_dotenv_gets_only_that_files_keys(sign, config, provider):
    config.write_text(PROFILE)
    address = f"HALTWIRE_BEDROCK_BASE_URL={provider.url}\nAWS_PROFILE=work\n"

    with pytest.raises(Refused, match=r"AWS_SECRET_ACCESS_KEY in \.env"):
        await sign(AWS, address)
    route = await sign(AWS, address + "AWS_ACCESS_KEY_ID=file\nAWS_SECRET_ACCESS_KEY=s")

    assert signer_of(route.headers)[0] == "file" and "X-Amz-Security-Token" not in route.headers


async def test_a_region_cannot_change_the_host(sign):
    with pytest.raises(Refused, match="Set AWS_REGION"):
        await sign(AWS | {"AWS_REGION": ""}, "AWS_REGION=example.invalid/us-east-1")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"AWS_REGION": "us-east-1"}, "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
        (AWS | {"AWS_REGION": ""}, "Set AWS_REGION"),
        ({"AWS_PROFILE": "absent"}, "(ProfileNotFound)"),
        (AWS, "pip install '.[bedrock]'"),
    ],
    ids=["credentials", "region", "profile", "extra"],
)
async def test_what_is_lacking_is_one_line_and_free(start, provider, monkeypatch, settings, words):
    if settings is AWS:
        monkeypatch.setitem(sys.modules, "botocore.session", None)
    haltwire = await start(**settings)
    run = await haltwire.new_run()

    answer = await haltwire.call(CHAT, run, model=SONNET)

    assert (answer.status, answer.code) == (400, "missing_provider_key")
    assert words in answer.message and "\n" not in answer.message
    usage = await haltwire.usage(run)
    assert (provider.calls, usage["loops"], usage["dollars"]) == ([], 0, 0)


async def test_slow_credentials_delay_no_other_call_and_are_renewed(start, provider, config):
    folder = config.parent
    config.write_text(
        "[default]\nregion = us-east-1\ncredential_process = /bin/sh -c "
        f"'cd {folder}; touch asked; until cat keys; do sleep 0.01; done'"
    )

    def issue(id):
        soon = datetime.now(UTC) + timedelta(minutes=5)
        keys = {"AccessKeyId": id, "SecretAccessKey": "s", "Expiration": soon.isoformat()}
        (folder / "new").write_text(json.dumps({"Version": 1, **keys}))
        (folder / "new").rename(folder / "keys")

    haltwire = await start()
    waiting = asyncio.create_task(haltwire.call(CHAT, model=SONNET))
    try:
        await until((folder / "asked").exists)
        assert (await haltwire.call(CHAT)).status == 200 and not waiting.done()
    finally:
        issue("first")
    await waiting
    issue("second")
    await haltwire.call(CHAT, model=SONNET)

    assert [signer_of(call.headers)[0] for call in provider.calls[1:]] == ["first", "second"]


def test_the_daemon_imports_botocore_only_for_a_call():
    code = "import sys, haltwire.server.daemon; sys.exit('botocore' in sys.modules)"

    subprocess.run([sys.executable, "-c", code], check=True)
