"""Who may call the gateway: tokens, scopes and sign-in codes, with masking and the audit trail."""
