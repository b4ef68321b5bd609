"""CSP, the CLI Sidecar Protocol. docs/api.md names the little that is public.

Imports run one way, down the layers that pyproject.toml lists: from `cli` at the top to `protocol`
at the bottom. Packages in the same layer do not import each other.
"""
