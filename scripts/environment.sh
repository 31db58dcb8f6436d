# Sourced from the repository's root. All that the scripts build goes to .build.
export PATH="$PATH:$HOME/.cargo/bin"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/.build/target}"
export R_LIBS="$PWD/.build/library${R_LIBS:+:$R_LIBS}"
mkdir -p .build/library

# The sources are UTF-8, and a bare Linux machine's locale is not.
if [ "$(uname)" = Linux ] && [ "$(locale charmap 2>/dev/null)" != UTF-8 ]; then
  export LC_ALL=C.UTF-8
fi

print_step() { printf '\n== %s\n' "$*"; }

has_command() { command -v "$1" >/dev/null; }

exit_with_error() {
  printf 'FIT needs %s\n' "$*" >&2
  exit 1
}

# Makes $1/FIT a clean copy of the sources. R CMD build would copy all of .build first.
copy_sources() {
  rm -rf "$1"
  mkdir -p "$1/FIT"
  tar -cf - --exclude=./.build --exclude=./.git --exclude=./src/rust/target . | tar -xf - -C "$1/FIT"
}
