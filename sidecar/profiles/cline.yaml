# Cline. The command is from its entry in the ACP registry, and has not been run.
backend: acp
command: [cline, --acp]
risky_flags:
  '--auto-?approve(?! false)': turns its permission prompts off
