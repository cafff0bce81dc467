"""The proxies that can be measured, one module each. `target.Target` says what one provides."""
