"""Policy bundles: read from the YAML file, checked, and compiled for the kernel."""
