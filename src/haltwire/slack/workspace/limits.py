"""How much of the machine one workspace may use."""

from msgspec import Struct

MIB = 2**20


class Limits(Struct, frozen=True, kw_only=True):
    memory_bytes: int = 4096 * MIB
    """For all the processes of a command together."""
    processes: int = 512
    """Threads count too."""
    file_bytes: int = 1024 * MIB
    scratch_bytes: int = 512 * MIB
    """For each of the folders that live in memory, such as /tmp."""
    quota_bytes: int = 5120 * MIB
    """The clone and its home folder together."""
    output_bytes: int = 64 * MIB
    """A command that prints more is stopped."""
    stdout_characters: int = 4000
    stderr_characters: int = 2000
    diff_bytes: int = 1_000_000
    transfer_timeout_s: float = 120
    """For a clone or a push."""
