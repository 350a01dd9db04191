# Targets: watcher, recommender, scaler, mutator, quota and tools. From the root of a checkout:
#
#   docker build --file docker/Dockerfile --target scaler .

# Any image of Debian 12.
ARG BASE=debian:12-slim

FROM ${BASE} AS toolchain
COPY tools/dev.d/packages.txt /tmp/
RUN apt-get update && \
    DEBIAN_FRONTEND=noninteractive xargs apt-get install -y --no-install-recommends </tmp/packages.txt && \
    rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
# ccache tells locales apart, and this is the likeliest on a host that shares its cache.
ENV LANG=C.UTF-8

FROM toolchain AS build
ARG JOBS=2
ARG CCACHE_DIR=/ccache
COPY . /src
WORKDIR /src/build
RUN --mount=type=cache,target=/ccache \
    cmake -G Ninja .. && \
    ninja -j "$JOBS" snug-watcher snug-recommender snug-scaler snug-mutator snug-quota snug-nats-keeper && \
    install -D --strip --target-directory /services bin/snug-* && \
    ../docker/collect-runtime /runtime /services/*

FROM build AS build-tools
ARG JOBS=2
ARG CCACHE_DIR=/ccache
RUN --mount=type=cache,target=/ccache ninja -j "$JOBS" && cmake --install . --strip --prefix /snug

# One layer under all five, which a node pulls once.
FROM scratch AS runtime
COPY --from=build /runtime /
LABEL org.opencontainers.image.licenses=Apache-2.0
USER 65532:65532

FROM runtime AS watcher
# The keeper runs in the pods of NATS. It is too small for an image that users must mirror.
COPY --from=build /services/snug-watcher /services/snug-nats-keeper /
ENTRYPOINT ["/snug-watcher"]

FROM runtime AS recommender
COPY --from=build /services/snug-recommender /
ENTRYPOINT ["/snug-recommender"]

FROM runtime AS scaler
COPY --from=build /services/snug-scaler /
ENTRYPOINT ["/snug-scaler"]

FROM runtime AS mutator
COPY --from=build /services/snug-mutator /
ENTRYPOINT ["/snug-mutator"]

FROM runtime AS quota
COPY --from=build /services/snug-quota /
ENTRYPOINT ["/snug-quota"]

# The CLI, the sandbox with its servers, and all that tools/dev needs, for any user.
FROM toolchain AS tools
ARG SNUG_KUBERNETES_RELEASES=""
ENV HOME=/tmp XDG_CACHE_HOME=/var/cache
COPY CMakeLists.txt /tmp/snug/
COPY tools/dev /tmp/snug/tools/
COPY tools/dev.d /tmp/snug/tools/dev.d
RUN /tmp/snug/tools/dev install && \
    /tmp/snug/tools/dev.d/fetch-servers /var/cache/snug/bin && \
    chmod -R a+rwX /var/cache/snug && \
    rm -rf /tmp/snug /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
ENV PATH=/var/cache/snug/bin:$PATH
COPY --from=build-tools /snug /usr/local
USER 65532:65532
CMD ["snug-sandbox", "demo"]
