# Cursor's CLI. The command is from its entry in the ACP registry, and has not been run.
backend: acp
command: [cursor-agent, acp]
risky_flags:
  '-f|--force|--yolo': lets it run commands without asking
  '--sandbox disabled': turns its sandbox off
  '--approve-mcps': uses MCP servers that nobody has approved
