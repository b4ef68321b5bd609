# The user's shell. It takes only the human's direct messages, and its output is the reply.
programs: [sh, bash, zsh, fish, dash, ksh]
kind: shell
screen:
  prompt: '\S'
  dialogs:
    '(?i)[\[(]\s*y(?:es)?\s*/\s*no?\b': a yes-or-no question
    '(?i)pass(?:word|phrase)[^:]*:\s*$': a password
    '^(?:(?:d?quote|heredoc|cmdsubst|pipe|for|while|if|then)\b.*)?>$': an unfinished command
keys:
  interrupt: "\x03"
