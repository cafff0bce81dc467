"""Fuzz the parsers that haltwire wrote, by mutating real inputs and checking what must hold.

A target is a pair of functions: one makes a case from a random source, and one checks it.
"""
