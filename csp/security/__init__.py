"""Secrets and their protection: the key vault, masking, the audit trail and exposure checks."""
