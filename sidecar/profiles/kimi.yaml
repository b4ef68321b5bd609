# Kimi Code CLI. The command is from its manual, and has not been run.
backend: acp
command: [kimi, acp]
