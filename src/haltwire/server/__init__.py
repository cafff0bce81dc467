"""The doors. They translate HTTP to and from the governor, and decide nothing."""
