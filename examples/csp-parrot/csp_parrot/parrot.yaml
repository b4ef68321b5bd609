# parrot, a scripted CLI. Keys that are not set here come from the `generic` profile.
kind: agent
tested_version: '1.0.0'
adapter: parrot
reports_state: true    # the adapter reports `working` and `idle`
reports_prompts: true  # and each prompt, which confirms a delivery
reports_replies: true  # and the exact text of each reply
resume: [--resume, "{session}"]
session_options: [--resume]
screen:
  prompt: '^you>$'
keys:
  interrupt: "\x03"    # Ctrl-C
