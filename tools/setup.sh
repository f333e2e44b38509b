# shellcheck shell=bash
# Installing and building, for ./dev. Progress goes to standard error, apart from programs' output.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need PURPOSE...: installs the missing Debian packages that tools/packages.txt lists for them.
need() {
  local wanted installed missing
  if ! command -v dpkg-query >/dev/null; then
    echo "dev: this is not Debian, so the packages in tools/packages.txt are up to you" >&2
    return
  fi
  wanted=$(tools/list-packages "$@")
  installed=$(dpkg-query -Wf '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
  mapfile -t missing < <(grep -vxFf <(echo "$installed") <<<"$wanted")
  ((${#missing[@]})) || return 0
  echo "dev: installing ${missing[*]}" >&2
  # One broken source of somebody else's must not stop the install.
  as_root apt-get update -qq >&2 || true
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# need_python FILE...: puts .venv on the PATH, with those pinned requirements installed.
need_python() {
  local file stamp inputs
  need python
  [[ -x .venv/bin/pip ]] || /usr/bin/python3 -m venv .venv
  export PATH=$PWD/.venv/bin:$PATH
  for file; do
    stamp=.venv/installed-${file//\//-}
    # Installing the client generates its stubs.
    inputs=$(cat "$file" client/python/pyproject.toml proto/bellman/v1/*.proto | sha256sum)
    [[ -f $stamp && $(<"$stamp") == "$inputs" ]] && continue
    echo "dev: installing $file" >&2
    pip install --quiet --disable-pip-version-check --requirement "$file" >&2
    echo "$inputs" >"$stamp"
  done
}

# Debian has no grpcurl. Where micromamba is at hand, it comes from conda-forge.
want_grpcurl() {
  export PATH=$PATH:$PWD/.cache/grpcurl/bin
  if ! command -v grpcurl >/dev/null && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/.cache/grpcurl" -c conda-forge grpcurl=1.9.3 >&2
  fi
}

# configure DIR [OPTION...]: CMAKE_ARGS adds options.
configure() {
  local extra
  read -ra extra <<<"${CMAKE_ARGS:-}"
  CMAKE_GENERATOR=Ninja cmake -B "$@" "${extra[@]}" --log-level=WARNING >/dev/null
}

# build DIR [TARGET...]
build() {
  # With paths made relative, checkouts share their compiled objects.
  CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 \
    cmake --build "$1" --parallel "$(nproc)" ${2:+--target} "${@:2}" >&2
}

build_programs() {
  need build
  [[ -f build/build.ninja || -f build/Makefile ]] || configure build -DBELLMAN_TESTS=OFF
  build build bellman bellmand
}

# configure_tests DIR [OPTION...]
configure_tests() {
  need build test
  configure "$@" -DBELLMAN_TESTS=ON
}
