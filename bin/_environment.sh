# Sourced by the scripts beside it. Written for bash 3.2, which is what macOS has.

say() { echo "csp: $*" >&2; }
die() { say "$@"; exit 1; }

require_tmux() {
  command -v tmux >/dev/null && return
  local install="sudo apt install tmux"
  command -v dnf >/dev/null && install="sudo dnf install tmux"
  command -v pacman >/dev/null && install="sudo pacman -S tmux"
  [ "$(uname)" = Darwin ] && install="brew install tmux"
  die "CSP needs tmux, which is not on PATH. Install it: $install"
}

# Usage: locate_python NAME. It prints the path of that Python, if CSP can run on it.
locate_python() {
  local name=$1
  case $name in 3.*) name=python$name ;; esac
  "$name" -c 'import sys; sys.exit(1) if sys.version_info < (3, 11) else print(sys.executable)' 2>/dev/null
}

find_python() {
  local name
  if [ "${CSP_PYTHON:-}" ]; then
    locate_python "$CSP_PYTHON" || die "CSP_PYTHON is $CSP_PYTHON, which is not an installed Python 3.11 or newer."
    return
  fi
  for name in python3 3.14 3.13 3.12 3.11 3.15; do locate_python "$name" && return; done
  command -v uv >/dev/null || die "CSP needs Python 3.11 or newer, or uv."
  echo '>=3.11'
}

# Usage: has_the_chosen_python VENV. Without CSP_PYTHON, whichever it has will do.
has_the_chosen_python() {
  [ -z "${CSP_PYTHON:-}" ] || { [ -f "$1/chosen" ] && [ "$(<"$1/chosen")" = "$CSP_PYTHON" ]; }
}

# Usage: ensure_environment VENV PINS. The stamp is a copy of the pins, with the project's
# metadata and path, so a change to any of them is noticed and a broken install is done again.
ensure_environment() {
  local venv=$1 pins=$2 wanted
  wanted="$root $(<"$pins") $(<"$root/pyproject.toml")"
  is_current() { [ -x "$venv/bin/python" ] && [ -f "$venv/stamp" ] && [ "$(<"$venv/stamp")" = "$wanted" ] && has_the_chosen_python "$venv"; }
  is_current && return

  local lock="$venv.lock"
  until ln -sn "$$" "$lock" 2>/dev/null; do
    [ -w "$root" ] || die "Cannot write to $root, where the virtual environment goes."
    kill -0 "$(readlink "$lock")" 2>/dev/null || rm -f "$lock"  # its holder is gone
    sleep 0.2
  done
  local status=0
  is_current || install_environment "$venv" "$pins" >&2 </dev/null || status=1
  [ "$status" = 0 ] && printf '%s' "$wanted" >"$venv/stamp"
  rm -f "$lock"
  [ "$status" = 0 ] || die "Could not set up $venv. The cause is above. To try another Python, set CSP_PYTHON, such as CSP_PYTHON=3.12."
}

# pip's hundreds of lines become one that changes, on a terminal. Its errors do not come this way.
show_progress() {
  local verb name _
  [ -t 2 ] || { cat >/dev/null; return; }
  while read -r verb name _; do
    case $verb in
      Collecting) printf '\r\033[K  fetching %s' "${name%%==*}" ;;
      Installing) printf '\r\033[K  installing' ;;
    esac
  done
  printf '\r\033[K'
}

install_environment() (
  local venv=$1 pins=$2 python
  set -o pipefail
  python=$(find_python) || return
  say "Setting up $venv. This happens once."
  has_the_chosen_python "$venv" || { rm -rf "$venv" && mkdir "$venv" && printf '%s' "$CSP_PYTHON" >"$venv/chosen"; }
  cd "$root" || return  # the user's project could bring a pip.py, or name an index for uv
  if command -v uv >/dev/null; then
    { [ -x "$venv/bin/python" ] || uv venv --quiet --allow-existing --python "$python" "$venv"; } &&
      uv pip install --quiet --compile-bytecode --python "$venv" --requirement "$pins" &&
      uv pip install --quiet --python "$venv" --no-deps --no-build-isolation --editable "$root"
  else
    "$python" -m venv "$venv" &&
      "$venv/bin/python" -m pip install --disable-pip-version-check --requirement "$pins" | show_progress &&
      "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --no-deps --no-build-isolation --editable "$root"
  fi
)
