#!/bin/sh
# Builds src/rust/libFIT.a, from src. The one optional argument is Rust's target, which is
# otherwise CARGO_BUILD_TARGET or the host.
# Set CARGO_TARGET_DIR to keep the compiled crates from one installation to the next.
set -eu
cd rust
PATH="$PATH:$HOME/.cargo/bin"
# On Windows, R's HOME is the Documents folder.
if command -v cygpath >/dev/null; then PATH="$PATH:$(cygpath "$USERPROFILE")/.cargo/bin"; fi
scratch="$(pwd)/.scratch"
trap 'rm -rf "$scratch"' EXIT
target_dir="${CARGO_TARGET_DIR:-$scratch/target}"
triple="${1:-${CARGO_BUILD_TARGET:-}}"
set -- ${triple:+--target "$triple"}

# A release carries its crates, and builds on two cores without the network or the user's home.
if [ -f vendor.tar.xz ]; then
  mkdir -p "$scratch"
  tar -xJf vendor.tar.xz -C "$scratch"
  export CARGO_HOME="$scratch/home"
  set -- "$@" --offline --jobs 2 --config 'source.crates-io.replace-with="vendor"' \
    --config 'source.vendor.directory=".scratch/vendor"'
fi

cargo build --release --locked --lib --target-dir "$target_dir" "$@"
cp "$target_dir/$triple/release/libFIT.a" .
