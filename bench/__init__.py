"""Benchmarks of haltwire and its peers against one loopback mock. Run `python -m bench`."""
