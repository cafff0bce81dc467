"""The operator's price file: a JSON object from model name to prices."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from haltwire.kernel.errors import SetupError
from haltwire.kernel.pricing import Tariff
from haltwire.runtime.files import write_whole
from haltwire.runtime.prices.rates import rates_from

MAX_BYTES = 4 * 2**20

Dollars = Annotated[float, Meta(ge=0, le=100_000)]
Tokens = Annotated[int, Meta(ge=1, le=10**9)]


class Entry(Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    input_per_m: Dollars
    output_per_m: Dollars
    cache_read_per_m: Dollars | None = None
    cache_write_per_m: Dollars | None = None
    cache_write1h_per_m: Dollars | None = msgspec.field(default=None, name="cacheWrite1hPerM")
    context_tokens: Tokens | None = None
    max_output_tokens: Tokens | None = None

    def tariff(self) -> Tariff:
        read, write, write_long = (
            None if rate is None else Decimal(str(rate))
            for rate in (self.cache_read_per_m, self.cache_write_per_m, self.cache_write1h_per_m)
        )
        return Tariff(
            rates_from(
                Decimal(str(self.input_per_m)),
                Decimal(str(self.output_per_m)),
                cache_read=read,
                cache_write=write,
                cache_write_long=write_long,
            )
        )


_SPELLINGS = {name.lower(): name for name in Entry.__struct_encode_fields__}


def read_prices(path: Path) -> dict[str, Entry]:
    """Names are in lower case. A file that does not exist holds no prices."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError("it is larger than 4 MiB")
        models = json.loads(content, object_pairs_hook=_members)
        if not isinstance(models, dict):
            raise ValueError('it must be an object, such as {"my-model": {"inputPerM": 1, ...}}')
        return {name: check_entry(name, fields) for name, fields in models.items()}
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise SetupError(f"The price file {path} cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno} is not JSON ({error.msg})"
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text; save it as UTF-8"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise SetupError(f"The price file {path} cannot be used: {cause}.")


def write_prices(path: Path, entries: dict[str, Entry]) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(entries)) + b"\n")


def check_entry(name: str, fields: object) -> Entry:
    """Raises `ValueError`, naming the model and the field."""
    if not (name and name.isprintable()):
        raise ValueError(f"{name!r} is not a model's name")
    if isinstance(fields, dict):
        fields = {_SPELLINGS.get(field.lower(), field): value for field, value in fields.items()}
    try:
        return msgspec.convert(fields, Entry, strict=False)
    except msgspec.ValidationError as error:
        hint = f"; the fields are {', '.join(_SPELLINGS.values())}" if "field" in str(error) else ""
        raise ValueError(f"in {name!r}: {str(error).replace('$.', '')}{hint}") from None


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if (key := name.strip().lower()) in members:
            raise ValueError(f"{name!r} appears twice; keep one")
        members[key] = value
    return members
