# Antigravity. The command is from its entry in the ACP registry, and has not been run.
backend: acp
command: [agy_acp_server.par]
linux_flags: [--uid=]
version_arguments: []  # no flag for this is documented, and an unknown flag might start the server
