#!/usr/bin/env bash
# run.sh BUILD [SECONDS [PARSER...]]: fuzzes each parser in turn, starting from its seeds. The
# corpus, the logs and any input that fails are kept in BUILD/fuzz.
set -euo pipefail

seeds=$(dirname "$(realpath "$0")")/seeds
build=$1
seconds=${2:-30}
parsers=("${@:3}")
((${#parsers[@]} > 0)) || mapfile -t parsers < <(ls "$seeds")

status=0
for parser in "${parsers[@]}"; do
  work=$build/fuzz/$parser
  mkdir -p "$work"
  if "$build/bin/fuzz_formats" --parser="$parser" -max_total_time="$seconds" -timeout=20 \
    -max_len=4096 -malloc_limit_mb=512 -artifact_prefix="$work-" "$work" "$seeds/$parser" \
    >"$work.log" 2>&1; then
    echo "$parser: $(tail -n 1 "$work.log")"
  else
    echo "$parser: FAILED; see $work.log"
    status=1
  fi
done
exit "$status"
