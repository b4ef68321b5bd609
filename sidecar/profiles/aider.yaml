# aider
programs: [aider]
kind: agent
install: uv tool install --python 3.12 aider-chat
adapter: aider
# No `resume`: --restore-chat-history would load every session that the project ever had.
new_conversation: [/clear, /reset]
reports_state: true
paste_mode_is_state: true
screen:
  box:
    glyph: '^[\w-]*>'
    margin: '^[\w-]*>'
  error: '^(?=litellm\.)'
  dialogs:
    '\(Y\)es/\(N\)o': a yes-or-no question
keys:
  interrupt: "\x03"
