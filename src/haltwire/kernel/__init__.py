"""The rules, with no clock, database or network: the same values in give the same values out.

An *account* (a run, or a key's day) has limits. Before a call leaves, a *hold* for its worst case
is placed on every account that pays for it. When the call ends, the hold is *settled*: replaced
by a *charge*. Each charge and decision is an *event* on the run's hash chain.
"""
