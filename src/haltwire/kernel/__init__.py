"""The rules, with no clock, database or network: the same values in give the same values out.

An *account* (a run, or a day or month of a key or a team) has limits. Before a call leaves, a
*hold* for its worst case is placed on every account that pays for it. When the call ends, the hold
is *settled*: replaced by a *charge*. Before a tool runs, policy gives a *verdict*, which may be to
ask for an *approval*. Each charge and decision is an *event* on the run's hash chain.
"""
