# Kimi Code CLI. The command is from its manual, and has not been run.
backend: acp
command: [kimi, acp]
risky_flags:
  '--auto': turns its permission prompts off
  '-y|--yolo|--yes|--auto-approve': lets it edit files and run most commands without asking
