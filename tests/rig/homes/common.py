"""What the homes of several CLIs contain."""

KEY = "dummy-key-00000000000000000000"
# A hook that sends the agent back to work once, if a test has made that file.
SEND_BACK = "if rm send-back 2>/dev/null; then echo 'Run the tests first.' >&2; exit 2; fi"
