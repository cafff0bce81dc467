"""The benchmark runs, takes no wrong answer for a figure, and writes its page."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from bench.harness.failure import Failure
from bench.harness.figures import Figure, Results
from bench.harness.rounds import Cost, Plan, take_turns
from bench.parts.cpu import CPU
from bench.parts.promises import CAP_USED, LATENCY, OVERSHOOT, STOP
from bench.publish import publish
from bench.traffic.load import Calls
from bench.traffic.workloads import SMALL
from haltwire.testing import RawReply, Reply, ScriptedProvider
from tests.support.manual import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The benchmark needs Linux.")


def test_a_quick_run_saves_a_figure_for_each_target(tmp_path):
    options = [
        "--targets",
        "haltwire",
        "direct",
        "--workloads",
        "small",
        "--json",
        tmp_path / "run",
    ]

    subprocess.run(
        [sys.executable, "-m", "bench", "cpu", "--quick", *options], cwd=ROOT, check=True
    )

    figures = Results.read(tmp_path / "run").figures
    assert {f.row for f in figures if f.table == CPU and f.value > 0} == {"haltwire", "direct"}


@pytest.mark.parametrize("reply", [Reply("Another answer."), RawReply(b"{}"), RawReply(status=402)])
async def test_a_wrong_reply_is_never_a_figure(reply):
    with ScriptedProvider(reply) as provider, pytest.raises(Failure):
        await Calls(SMALL.alone, int(provider.url.rpartition(":")[2])).round(0, lambda: 0)


async def test_a_ratio_is_taken_within_each_round():
    def turn(*times_ms):
        left = iter(times_ms)

        async def one_round(_):
            return Cost(next(left), 0, 0, 0)

        return one_round

    costs = await take_turns({"a": turn(99, 1, 4), "b": turn(99, 2, 12)}, Plan(2, 0, warmup_s=0))

    assert costs["b"].over(costs["a"]).elapsed_ms == [2, 3]


def test_publishing_rewrites_only_the_tables_that_were_measured(tmp_path):
    page = tmp_path / "performance.md"
    kept = "<!-- machine -->\nA machine.\n<!-- end -->\nWords.\n"
    kept += "<!-- table: Other -->\nOld.\n<!-- end -->\n"
    page.write_text(f"{kept}<!-- table with ranges: {STOP} -->\nStale.\n<!-- end -->\n")
    titles = LATENCY, OVERSHOOT, CAP_USED, STOP
    figures = [Figure(title, "<Cancel>", "SQLite", [1, 2.5, 1234]) for title in titles]
    figures += [Figure(CPU, "haltwire", name, [9]) for name in ("small", "agent", "stream")]

    assert publish([Results("A machine", figures=figures)], tmp_path) == ["Other"]

    assert page.read_text().startswith(kept) and "Stale" not in page.read_text()
    assert "| <Cancel> | 2.50 (1.00 to 1,230) |" in page.read_text()
    assert "2.50 ms" in [*ElementTree.parse(tmp_path / "performance.svg").getroot().itertext()]
