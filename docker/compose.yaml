# bellmand with TLS and a token, its sessions in a volume, reachable from this machine only:
#
#   docker/make-secrets
#   docker compose -f docker/compose.yaml up --detach --wait
#   bellman health --ca-file docker/secrets/cert.pem --token-file docker/secrets/token
#
# To serve other machines, give make-secrets this machine's name and drop 127.0.0.1 from `ports`.
name: bellman

services:
  bellmand:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: bellman
    restart: unless-stopped
    ports:
      - 127.0.0.1:50051:50051
    environment:
      BELLMAN_TLS_CERT: /run/secrets/cert.pem
      BELLMAN_TLS_KEY: /run/secrets/key.pem
      BELLMAN_TOKEN_FILE: /run/secrets/token
      # For `docker compose exec bellmand bellman ...`.
      BELLMAN_CA_FILE: /run/secrets/cert.pem
    secrets: [cert.pem, key.pem, token]
    volumes:
      - sessions:/var/lib/bellman
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

secrets:
  cert.pem:
    file: secrets/cert.pem
  key.pem:
    file: secrets/key.pem
  token:
    file: secrets/token

volumes:
  sessions:
