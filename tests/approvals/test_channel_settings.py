import pytest

from haltwire.kernel.errors import SetupError
from haltwire.runtime.environment import Environment
from haltwire.runtime.notify.settings import load_channels

SECRET = "whsec_" + "QUJD" * 8


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("APPROVAL_WEBHOOK", "hooks.example/s3cret"),
        ("BUDGET_WEBHOOK", "https://hooks.example/a s3cret"),
        ("APPROVAL_WEBHOOK_SECRET", "s3cret"),
        ("APPROVAL_WEBHOOK_SECRET", "a s3cret that is long enough, but not base64"),
        ("APPROVAL_SLACK_BOT_TOKEN", "s3cret\u00a0x"),
        ("APPROVAL_SLACK_APPROVERS", "U012AB3CD,@ann"),
        ("APPROVAL_SLACK_APPROVERS", "walter"),
    ],
)
def test_a_bad_value_is_refused_by_name_and_no_secret_is_quoted(name, value):
    with pytest.raises(SetupError, match=f"HALTWIRE_{name} ") as refused:
        load_channels(Environment({f"HALTWIRE_{name}": value}))

    assert "s3cret" not in str(refused.value)


@pytest.mark.parametrize(
    ("address", "credential"),
    [
        ("APPROVAL_WEBHOOK", "APPROVAL_WEBHOOK_SECRET"),
        ("BUDGET_WEBHOOK", "APPROVAL_WEBHOOK_SECRET"),
        ("APPROVAL_SLACK_API_URL", "APPROVAL_SLACK_BOT_TOKEN"),
    ],
)
def test_an_address_in_dotenv_takes_no_credential_from_elsewhere(tmp_path, address, credential):
    (dotenv := tmp_path / ".env").write_text(
        f"HALTWIRE_{address}=https://a.example\nHALTWIRE_{credential}={SECRET}\n"
    )

    channels = load_channels(Environment({}, dotenv))

    assert channels.webhook_key == b"ABC" * 8 or channels.slack.bot_token == SECRET
    with pytest.raises(SetupError, match="Set both in one place"):
        load_channels(Environment({f"RISKKERNEL_{credential}": SECRET}, dotenv))
