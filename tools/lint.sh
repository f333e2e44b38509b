# shellcheck shell=bash
# ./dev lint: every linter runs, on the files of its kind under the given paths.

# lint_with PATTERN COMMAND...: runs the command on the chosen files that match, if there are any.
lint_with() {
  local matching
  mapfile -t matching < <(grep -E "$1" <<<"$chosen")
  shift
  ((${#matching[@]} == 0)) || "$@" "${matching[@]}" || failed+=("$1")
}

tidy() {
  configure_tests build-lint -DBELLMAN_UNITY=ON && build build-lint proto/bellman/v1/service.pb.h &&
    /usr/bin/python3 tools/tidy.py build-lint "$@"
}

lint_protos() { buf lint proto; }

check_gofmt() { need go && ! gofmt -d "$@" | grep .; }

check_types() {
  need_python tests/python/requirements.txt tests/bench/requirements.txt && mypy "$@"
}

lint() {
  local chosen failed=()
  need lint python
  chosen=$(git ls-files --cached --others --exclude-standard -- "$@" |
    while read -r file; do [[ ! -f $file ]] || echo "$file"; done)
  [[ $chosen ]] || fail "no files under $*"
  if grep -qE '\.(proto|py)$' <<<"$chosen"; then need_python tools/requirements-lint.txt; fi

  lint_with '\.(cc|h)$' clang-format-19 --dry-run --Werror
  lint_with '\.proto$' lint_protos
  lint_with '\.py$' ruff check --quiet
  lint_with '\.py$' ruff format --quiet --diff
  lint_with '^(client|examples|tests/bench|tools)/.*\.py$' check_types
  lint_with '\.go$' check_gofmt
  lint_with '\.sh$|^dev$|/(run|list-packages|make-secrets)$' shellcheck --external-sources
  lint_with '\.cc$' tidy
  ((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
  echo "lint passed"
}
