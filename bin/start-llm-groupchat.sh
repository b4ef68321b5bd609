#!/usr/bin/env bash
# Another name for `bin/csp up`.
exec "$(dirname "${BASH_SOURCE[0]}")/csp" up "$@"
