# shellcheck shell=bash disable=SC2154
# Builds docker/Dockerfile, and runs the image with the settings of docker/compose.yaml.

image_setting() { buildah inspect --type image --format "$1" bellman; }

# Starts the entry point on a free loopback port, since buildah shares the host's network.
# Sets `server` to its process and `address` to where it listens.
start_image() {
  # shellcheck disable=SC2016
  exec 3< <("${composed[@]}" --env BELLMAN_LISTEN=127.0.0.1:0 "$container" -- \
    sh -c 'echo $$; exec "$@"' sh "${entry_point[@]}")
  read -r server <&3
  read -r -t 60 _ _ address <&3 || fail "the image does not start"
}

stop_image() {
  kill "$server"
  cat <&3
  server=
}

in_image() { "${composed[@]}" --env "BELLMAN_SERVER=$address" "$container" -- "$@"; }

try_image() {
  local container entry_point health_check composed address name value
  buildah bud --pull-never --build-arg "BASE=$base" --build-arg "CMAKE_ARGS=${CMAKE_ARGS:-}" \
    --volume "$ccache:/root/.cache/ccache" --tag bellman \
    --file "$work/checkout/docker/Dockerfile" "$work/checkout"
  container=$(buildah from --pull-never bellman)
  read -ra entry_point <<<"$(image_setting '{{range .Docker.Config.Entrypoint}}{{.}} {{end}}')"
  read -ra health_check <<<"$(image_setting '{{range .Docker.Config.Healthcheck.Test}}{{.}} {{end}}')"
  health_check=("${health_check[@]:1}")

  [[ $(buildah run "$container" -- id -u) != 0 ]] || fail "the image runs as root"
  if buildah run "$container" -- timeout 10 "${entry_point[@]}" 2>"$work/refusal"; then
    fail "the image starts without TLS"
  fi
  grep -e --insecure "$work/refusal" || fail "the image does not say why it will not start"

  "$work/checkout/docker/make-secrets"
  composed=(buildah run --cap-drop ALL --volume "$work/checkout/examples:/examples:ro")
  for name in "$work"/checkout/docker/secrets/*; do
    composed+=(--volume "$name:/run/secrets/${name##*/}:ro")
  done
  while IFS=': ' read -r name value; do
    composed+=(--env "$name=$value")
  done < <(grep '^ *BELLMAN_' "$work/checkout/docker/compose.yaml")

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
}
