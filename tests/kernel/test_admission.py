import random

import pytest
from msgspec.structs import astuple

from haltwire.kernel.accounts import Account, Halt
from haltwire.kernel.admission import Allowance, Ask, Shortfall, Slack, Tighten, Wait, decide
from haltwire.kernel.money import usd


def ask(wanted=128_000, input_dollars="0.01", **fields):
    """A call whose output costs $10 a million: a cent buys 1,000 tokens."""
    fields = {"input_tokens": 100, "output_picos": 10_000_000, "chosen": True} | fields
    return Ask(input_nanos=usd(input_dollars), wanted=wanted, **fields)


def account(limit, spent="0", held="0", id="run"):
    holds = int(held != "0")
    return Account(id, usd(limit), spent_nanos=usd(spent), held_nanos=usd(held), open_holds=holds)


@pytest.mark.parametrize(
    ("limit", "call", "allowed"),
    [
        ("100", ask(), Allowance(128_000, imposed=False)),
        ("100", ask(chosen=False), Allowance(128_000, imposed=True)),
        ("5", ask(), Allowance(65_536, imposed=True)),
        ("2", ask(), Allowance(32_768, imposed=True)),
        ("0.2", ask(), Allowance(16_384, imposed=True)),
        ("0.4", ask(32_000), Allowance(32_000, imposed=False)),
        ("0.4", ask(32_000, chosen=False), Allowance(16_384, imposed=True)),
        ("0.1", ask(), Allowance(9000, imposed=True)),
        ("0.01256", ask(), Allowance(256, imposed=True)),
        ("0.0101", ask(10), Allowance(10, imposed=False)),
        ("0.01", ask(0), Allowance(0, imposed=False)),
        ("5", ask(most_accepted=4096), Allowance(4096, imposed=True)),
    ],
)
def test_a_limit_is_lowered_to_suit_the_budget_and_the_model(limit, call, allowed):
    assert decide(call, [account(limit)]) == allowed


def test_a_call_that_cannot_buy_a_useful_reply_is_refused_even_behind_others():
    refusal = decide(ask(), [account("1", spent="0.99", held="0.005")], queued=["run"])

    assert refusal == Shortfall("run", Halt.DOLLARS, usd("0.01256"), usd("0.01"), usd("1"))


@pytest.mark.parametrize(("spent", "halts"), [("0.75", True), ("0.749", False)])
def test_only_a_run_with_a_quarter_or_less_left_is_halted(spent, halts):
    assert decide(ask(input_dollars="9"), [account("1", spent)]).nearly_spent is halts


def test_a_call_waits_for_money_that_is_only_held():
    assert decide(ask(), [account("1"), account("1", held="0.9", id="day")]) == Wait("day")


def test_a_call_does_not_wait_for_a_hold_of_nothing():
    with_free_call = Account("run", usd("0.1"), open_holds=1)

    assert decide(ask(), [with_free_call]) == Allowance(9000, imposed=True)


def test_a_call_that_fits_still_waits_its_turn_unless_it_is_free():
    free = ask(10, input_dollars="0", output_picos=0)

    assert decide(ask(10), [account("1")], queued=["run"]) == Wait("run")
    assert decide(free, [account("1", spent="1")], queued=["run"]) == Allowance(10, imposed=False)


def test_a_bound_is_tightened_from_memory_before_any_cut_and_by_counting_only_in_need():
    assert decide(ask(slack=Slack.CHEAP), [account("100")]) == Allowance(128_000, imposed=False)
    assert decide(ask(slack=Slack.CHEAP), [account("2")]) == Tighten()
    assert decide(ask(slack=Slack.COSTLY), [account("2")]) == Allowance(32_768, imposed=True)
    assert decide(ask(slack=Slack.COSTLY), [account("0.1")]) == Tighten()


@pytest.mark.parametrize("seed", range(5))
def test_an_allowance_fits_every_account_and_an_affordable_call_is_never_refused(seed):
    chance = random.Random(seed)

    def amount(digits):
        return chance.randrange(10 ** chance.randint(0, digits))

    allowed = 0
    for _ in range(3000):
        accounts = [
            Account(
                name,
                limit_nanos=10**6 * amount(5),
                limit_tokens=1000 * amount(4),
                spent_nanos=amount(9),
                input_tokens=amount(4),
                held_nanos=held,
                held_tokens=held % 999,
                open_holds=int(held > 0),
            )
            for name, held in (("run", amount(9)), ("day", amount(9)))
        ]
        call = Ask(
            input_tokens=amount(5),
            input_nanos=amount(9),
            output_picos=amount(9),
            copies=chance.randint(1, 3),
            wanted=amount(6),
            chosen=chance.random() < 0.5,
        )
        decision = decide(call, accounts)
        if isinstance(decision, Allowance):
            allowed += 1
            nanos, tokens = astuple(call.worst_case(decision.limit))
            assert min(call.wanted, 256) <= decision.limit <= call.wanted
            assert all(nanos <= a.free().nanos and tokens <= a.free().tokens for a in accounts)
        elif isinstance(decision, Shortfall):
            nanos, tokens = astuple(call.worst_case(min(call.wanted, 256)))
            assert any(nanos > a.unspent().nanos or tokens > a.unspent().tokens for a in accounts)
    assert 500 < allowed < 2900
