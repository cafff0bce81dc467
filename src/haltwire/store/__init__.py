"""The database is the only truth, so any number of processes can share one.

`transaction` runs a batch of kernel commands, `queries` reads, and `Store` offers both to an
event loop. All three are written once, against the small `Connection` of `connection`.
"""
