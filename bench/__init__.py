"""Benchmarks of haltwire, beside its peers where it has any. Run `python -m bench --help`.

parts     one module for each thing that is measured
harness   starts servers, times calls by turns, and keeps the figures
targets   what can be started: haltwire, its peers, and the mock alone
traffic   what is sent, the mock that answers, and the check of each reply
publish   writes a run's figures into docs/performance.md and its chart
"""
