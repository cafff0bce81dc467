"""What to tell someone who lacks an extra.

haltwire is on no package index, so `pip install haltwire[...]` could fetch a stranger's package.
Neither command given here names it.
"""


def lacking(extra: str) -> str:
    """The end of a sentence whose subject needs `extra`, and how to install that."""
    import shlex
    from importlib.metadata import requires

    marked = (requirement.partition(";") for requirement in requires("haltwire") or ())
    packages = [package for package, _, marker in marked if f"extra == '{extra}'" in marker]
    return (
        f"needs the `{extra}` extra. Run `pip install '.[{extra}]'` in haltwire's checkout, or "
        f"`pip install {shlex.join(packages)}` anywhere."
    )
