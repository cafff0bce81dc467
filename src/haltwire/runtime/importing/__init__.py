"""Import a RiskKernel data file: copy it, clean each value, and write it in small pieces."""
