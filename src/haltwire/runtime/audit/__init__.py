"""Signing the record, checking it, and handing it out."""
