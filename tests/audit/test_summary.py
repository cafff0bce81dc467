import csv
import json
import random
from collections import Counter
from itertools import combinations

from haltwire.kernel.periods import MICROS_PER_DAY, utc_day
from haltwire.runtime.audit.summary import summarise
from haltwire.runtime.views import moment
from haltwire.wire.audit import SummarySearch

START_US = 20_000 * MICROS_PER_DAY
HOUR_US = MICROS_PER_DAY // 24


def test_any_span_by_any_label_adds_up_to_its_calls(office):
    chance, calls = random.Random(1), []
    runs = [("a", "ann", "red", "acme"), ("b", "bob", "(none)", "(none)"), ("c", "ann", "red", "é")]
    office.now_us = START_US
    for run, key, _, customer in runs:
        metadata = {} if customer == "(none)" else {"cust-1": customer}
        office.open(run, key, name=f"job {key}", metadata_json=json.dumps(metadata))
    for hour in range(0, 96, 3):
        office.now_us = START_US + hour * HOUR_US
        (run, key, team, customer), nanos = chance.choice(runs), chance.randrange(1, 10**6)
        provider, model = chance.choice([("openai", "x"), ("openai", "y"), ("anthropic", "z")])
        office.charge(run, nanos, key=key, provider=provider, model=model)
        labels = {"provider": provider, "model": model, "day": str(utc_day(office.now_us))}
        labels |= {"name": f"job {key}", "key": key, "team": team, "metadata.cust-1": customer}
        calls.append((hour, nanos, labels))

    for since, until in combinations((0, 3, 9, 24, 30, 72, 93), 2):
        span = [moment(START_US + hour * HOUR_US).isoformat() for hour in (since, until)]
        within = [call for call in calls if since <= call[0] < until]
        for by in labels:
            expected = Counter()
            for _, nanos, of_call in within:
                expected[of_call[by]] += nanos
            found = summarise(office.db, SummarySearch(by, *span))
            assert [(g.key, round(g.dollars * 1e9)) for g in found.groups] == expected.most_common()
            assert (found.total.calls, found.total.prompt_tokens) == (len(within), 10 * len(within))


def test_the_table_and_the_json_have_a_total(office):
    nothing = {"key": "total", "calls": 0, "promptTokens": 0, "completionTokens": 0, "dollars": 0}
    empty = json.loads(office.audit("summary", "--by", "day", "--json"))
    assert empty == {"by": "day", "groups": [], "total": nothing}

    office.open("a")
    office.charge("a", times=2)

    assert [line.split() for line in office.audit("summary", "--by", "model").splitlines()] == [
        ["MODEL", "CALLS", "PROMPT", "COMPLETION", "DOLLARS"],
        ["gpt-4o", "2", "20", "10", "$0.00015"],
        ["TOTAL", "2", "20", "10", "$0.00015"],
    ]


def test_names_stay_text_in_a_spreadsheet(office):
    names = {"=1+1": "'=1+1", " @x": "' @x", "-2": "'-2", "\t+3": "\\t+3", "a;=b": "a;'=b"}
    names |= {'say "hi",\n=c': 'say "hi",\\n=c'}
    for place, name in enumerate(names):
        office.open(f"r{place}", name=name)
        office.charge(f"r{place}", 100 - place)

    _, *rows = csv.reader(office.audit("summary", "--by", "name", "--csv").splitlines())

    assert [row[0] for row in rows] == list(names.values())
    assert rows[0][1:] == ["1", "10", "5", "0.000000100"]


def test_bad_options_are_named(cli):
    def summary(*options):
        return cli("audit", "summary", "--by", *options)

    assert "--by must be provider" in summary("metadata.a b")
    assert "`since` must be like" in summary("day", "--since", "monday")
    assert "later than `until`" in summary("day", "--since", "2027-02-01", "--until", "2027-01-01")
    assert "not both" in summary("day", "--json", "--csv")
