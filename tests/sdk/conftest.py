from tests.support.sdk import client, operator  # noqa: F401
