"""Govern agents that describe what they do in OpenBox's events, and then do it themselves."""
