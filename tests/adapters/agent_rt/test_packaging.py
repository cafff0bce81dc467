"""What the adapter imports and touches, and its example."""

import ast
import asyncio
import graphlib
import importlib.metadata
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import agent_rt as rt

from haltwire.adapters import agent_rt as adapter
from tests.adapters.agent_rt.rig import on_haltwire

ROOT = Path(__file__).parents[3]
HOME = Path(adapter.__file__).parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SOURCES = {path: path.read_text() for path in HOME.rglob("*.py")}
EXAMPLE = ROOT / "examples" / "agent_rt_loop.py"


def name_of(path):
    parts = path.relative_to(HOME).with_suffix("").parts
    return ".".join((adapter.__name__, *parts)).removesuffix(".__init__")


def imports_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)


async def test_g1_nothing_of_agent_rts_is_patched_or_private(rig):
    kinds = rt, rt.AgentLoop, rt.ToolRegistry, rt.Toolbase
    before = [dict(vars(kind)) for kind in kinds]

    await rig.play()

    after = [{n: v for n, v in vars(kind).items() if n != "__slotnames__"} for kind in kinds]
    assert all(old[n] is v for old, new in zip(before, after, strict=True) for n, v in new.items())
    for source in SOURCES.values():
        assert not re.search(r"(?<!\bself)\._[a-z]|setattr", source)
        assert not any(name.startswith("agent_rt._") for name in imports_in(source))


def test_g49_g50_it_imports_no_other_framework_no_cryptography_and_in_no_cycle():
    modules = {name_of(path): set(imports_in(source)) for path, source in SOURCES.items()}
    imported = set().union(*modules.values())
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in names}
        for module, names in modules.items()
    }

    graphlib.TopologicalSorter(graph).prepare()
    outside = {name.split(".")[0] for name in imported} - sys.stdlib_module_names
    assert outside == {"agent_rt", "haltwire", "openbox_core"}
    siblings = {name.split(".")[2] for name in imported if name.startswith("haltwire.adapters.")}
    assert siblings == {"agent_rt", "extras", "reading"}


def test_g50_haltwires_back_end_loads_nothing_of_openboxs():
    check = "import sys, haltwire.adapters.agent_rt; sys.exit('openbox_core' in sys.modules)"

    subprocess.run([sys.executable, "-c", check], env={}, check=True)


def test_g51_agent_rt_is_pinned_exactly():
    assert PROJECT["project"]["optional-dependencies"]["agent-rt"] == ["agent-rt==0.0.3"]
    assert importlib.metadata.version("agent-rt") == "0.0.3"
    assert set(re.findall(r"agent-rt[=<>~]\S*\d", EXAMPLE.read_text())) == {"agent-rt==0.0.3"}


def test_g52_it_ships_its_types_and_is_checked_strictly():
    mypy = PROJECT["tool"]["mypy"]
    excused = {module for each in mypy["overrides"] for module in each["module"]}
    imported = {name.split(".")[0] for source in SOURCES.values() for name in imports_in(source)}

    assert (HOME.parents[1] / "py.typed").exists() and mypy["strict"]
    assert {module.removesuffix(".*") for module in excused} & imported == {"agent_rt"}


def test_g53_it_is_linted_covered_and_in_short_files():
    ruff = PROJECT["tool"]["ruff"]

    assert {"E", "F", "I", "UP", "B", "C4", "PIE", "RUF"} <= set(ruff["lint"]["select"])
    assert ruff["line-length"] == 100 and PROJECT["tool"]["coverage"]["report"]["fail_under"] >= 80
    assert max(source.count("\n") for source in SOURCES.values()) < 240


@on_haltwire
async def test_g54_the_example_drives_a_real_loop_on_both_back_ends(
    rig, monkeypatch, capsys, data_dir
):
    variables = {"OPENBOX_API_URL": rig.url, "OPENBOX_API_KEY": rig.key}
    for name, value in {**variables, "HALTWIRE_DATA_DIR": str(data_dir)}.items():
        monkeypatch.setenv(name, value)

    await asyncio.to_thread(runpy.run_path, str(EXAMPLE), run_name="__main__")

    assert capsys.readouterr().out == "haltwire: Sunny in Oslo.\nOpenBox: Sunny in Oslo.\n"
    runs = await rig.get("/v1/runs")
    assert [(run["status"], run["usage"]["loops"]) for run in runs] == [("completed", 2)] * 2
