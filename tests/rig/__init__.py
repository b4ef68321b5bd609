"""Runs the real, pinned agent CLIs against a scripted model, with no network and no account."""
