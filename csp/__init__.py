"""CSP, the CLI Sidecar Protocol. Every module is internal: see docs/api.md for what is public."""
