"""The user's settings: `csp.toml` and its tables, model providers and access levels."""
