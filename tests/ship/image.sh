# shellcheck shell=bash disable=SC2154
# Builds docker/Dockerfile, and runs the image with the settings of docker/compose.yaml.

image_setting() { buildah inspect --type image bellman | jq --raw-output ".Docker.config.$1"; }

# Starts the entry point, and sets `server` to its process.
start_image() {
  # shellcheck disable=SC2016
  exec 3< <(in_image sh -c 'echo $$; exec "$@"' sh "${entry_point[@]}")
  read -r server <&3
  read -r -t 300 <&3 || fail "the image does not start"
}

stop_image() {
  kill "$server"
  cat <&3
  server=
}

in_image() { buildah run "${composed[@]}" "$container" -- "$@"; }

# Sets `composed` to the options that stand for the Compose file.
compose() {
  local name value
  "$work/checkout/docker/make-secrets"
  composed=(--cap-drop ALL --volume "$work/checkout/examples:/examples:ro")
  for name in "$work"/checkout/docker/secrets/*; do
    composed+=(--volume "$name:/run/secrets/${name##*/}:ro")
  done
  while IFS=': ' read -r name value; do
    composed+=(--env "$name=$value")
  done < <(grep '^ *BELLMAN_' "$work/checkout/docker/compose.yaml")
}

try_image() {
  local container entry_point health_check composed=()
  buildah bud --pull-never --build-arg "BASE=$base" --build-arg "CMAKE_ARGS=${CMAKE_ARGS:-}" \
    --volume "$ccache:/root/.cache/ccache" --tag bellman \
    --file "$work/checkout/docker/Dockerfile" "$work/checkout"
  container=$(buildah from --pull-never bellman)
  mapfile -t entry_point < <(image_setting 'Entrypoint[]')
  mapfile -t health_check < <(image_setting 'Healthcheck.Test[1:][]')

  # With loopback as its only network, the image can use its own addresses and ports.
  ip netns add "bellman-$$"
  network=bellman-$$
  ip -netns "$network" link set lo up

  [[ $(in_image id -u) -gt 0 ]] || fail "the image runs as root"
  if in_image timeout 300 "${entry_point[@]}" 2>"$work/refusal"; then
    fail "the image starts without TLS"
  fi
  grep -e --insecure "$work/refusal" || fail "the image does not say why it will not start"

  compose
  start_image
  in_image "${health_check[@]}"
  in_image bellman session create robot /examples/robot-4x3.grid
  if in_image env -u BELLMAN_TOKEN_FILE bellman session list; then
    fail "the image serves a caller without the token"
  fi
  stop_image
  if in_image "${health_check[@]}"; then fail "the health check passes with no server"; fi

  start_image
  solves in_image bellman solve --session robot
  stop_image
  ip netns delete "$network"
  network=
}
