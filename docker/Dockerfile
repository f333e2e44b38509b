# From the root of the checkout: docker build -f docker/Dockerfile -t bellman .
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY tools/packages.txt tools/list-packages tools/
RUN apt-get update -qq && tools/list-packages build package \
    | DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq --no-install-recommends
COPY . .
ARG CMAKE_ARGS=
RUN ./dev package

FROM $BASE
COPY --from=build /src/build/bellman_*.deb /tmp/
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /tmp/bellman_*.deb \
    && rm -rf /tmp/bellman_*.deb /var/lib/apt/lists/* /var/cache/apt \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin bellman \
    && install -d -o bellman -g bellman -m 700 /var/lib/bellman
USER 10001:10001
# Beyond loopback, bellmand does not start without TLS and a token or client certificates (see
# compose.yaml), or an explicit BELLMAN_INSECURE=1.
ENV BELLMAN_LISTEN=0.0.0.0:50051 BELLMAN_DATA_DIR=/var/lib/bellman
# A plain port inside the container, so that the health check needs no certificate or token.
ENV BELLMAN_HEALTH_LISTEN=127.0.0.1:50052
VOLUME /var/lib/bellman
EXPOSE 50051
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD ["sh", "-c", "env -i /usr/bin/bellman health --server $BELLMAN_HEALTH_LISTEN"]
ENTRYPOINT ["bellmand"]
