"""Find AWS credentials with botocore, and sign calls to Bedrock with them."""

import asyncio
import dataclasses
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from msgspec.structs import replace
from multidict import CIMultiDict

from haltwire.extras import lacking
from haltwire.kernel.errors import Refused
from haltwire.runtime.provider_settings import REGION, Aws, Provider
from haltwire.runtime.providers.routes import Route

CREDENTIALS_TIMEOUT_S = 60


class Signer:
    """botocore blocks, on files, programs and the network, so it has a thread to itself."""

    def __init__(self, provider: Provider, aws: Aws) -> None:
        self._provider, self._aws = provider, aws
        self._thread = ThreadPoolExecutor(1, "haltwire-aws")
        self._credentials: Any = None
        self._region = ""
        self._problem, self._failed_s = "", float("-inf")

    @property
    def has_credentials(self) -> bool:
        return self._credentials is not None

    async def signed(self, route: Route, path: str, body: bytes) -> Route:
        """The route for exactly these bytes, with no header of the caller's. Raises `Refused`."""
        work = self._thread.submit(self._sign, route, path, body, time.monotonic())
        try:
            return await asyncio.wait_for(asyncio.wrap_future(work), CREDENTIALS_TIMEOUT_S)
        except TimeoutError:
            raise _refusal(_failed(f"no answer in {CREDENTIALS_TIMEOUT_S} s")) from None

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _sign(self, route: Route, path: str, body: bytes, asked_s: float) -> Route:
        keys = self._keys(asked_s)
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        address = route.api_url.replace("{region}", self._region)
        request = AWSRequest("POST", address + path, {"Content-Type": "application/json"}, body)
        SigV4Auth(keys, "bedrock", self._region).add_auth(request)
        headers = CIMultiDict(request.headers.items())
        return replace(route, provider=self._provider, api_url=address, headers=headers)

    def _keys(self, asked_s: float) -> Any:
        # A search can take seconds, so the calls that queued behind a failed one share its answer.
        if asked_s > self._failed_s:
            try:
                self._credentials = self._credentials or self._find()
                return self._credentials.get_frozen_credentials()
            except Refused as refused:
                self._problem = refused.message
            except Exception as error:  # Its text can quote a file or a program's output.
                self._problem = _failed(type(error).__name__)
            self._credentials, self._failed_s = None, time.monotonic()
        raise _refusal(self._problem)

    def _find(self) -> Any:
        try:
            from botocore.credentials import Credentials
            from botocore.session import Session
        except ImportError:
            raise _refusal(f"Bedrock {lacking('bedrock')}") from None
        aws, provider = self._aws, self._provider
        session = Session(profile=aws.profile or None)
        region = (aws.region or session.get_config_variable("region") or "").lower()
        if not REGION.fullmatch(region):
            raise _refusal(
                "haltwire has no AWS region for Bedrock. Set AWS_REGION to one such as us-east-1, "
                "and start it again."
            )
        session.set_config_variable("region", region)  # For the calls that assume a role.
        if aws.keys:
            credentials = Credentials(*aws.keys)
        elif not (credentials := provider.is_trusted and session.get_credentials()):
            others = ", or set up an AWS profile or role" if provider.is_trusted else ""
            raise _refusal(
                f"haltwire has no AWS credentials for Bedrock. Set {provider.key_name} "
                f"{provider.key_place}{others}, and start it again."
            )
        address = provider.base_url.replace("{region}", region)
        self._region, self._provider = region, dataclasses.replace(provider, base_url=address)
        return credentials


def _failed(cause: str) -> str:
    return (
        f"haltwire could not get AWS credentials for Bedrock ({cause}). Run `aws sts "
        "get-caller-identity` as its user, with its AWS_PROFILE, to see why."
    )


def _refusal(problem: str) -> Refused:
    return Refused("missing_provider_key", problem)
