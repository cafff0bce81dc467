"""Spans in, spans out, and metrics. Nothing here that is switched off is imported."""
