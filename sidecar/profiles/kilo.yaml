# Kilo CLI, which is a fork of opencode
extends: opencode
programs: [kilo, kilocode]
install: npm install -g @kilocode/cli
tested_version: '7.7.9'
adapter: kilo
session_flags: [--continue, -c, --fork, --cloud-fork]
start_options: [--prompt, --worktree]
own_prompt: '^<task id=|^\[scheduled '
continuing_prompt: '^Plan file: .+\nRead this file first'
screen:
  box:
    placeholder: 'Ask anything\.\.\. "[^"]*"'
  retrying: '\[retrying |Waiting for network\.\.\.'
