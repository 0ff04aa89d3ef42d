# From the repository's root: docker build --file Deploy/Dockerfile --tag latchkey .
FROM swift:6.3-bookworm AS build
WORKDIR /source
COPY Scripts/install-packages.sh Scripts/
RUN Scripts/install-packages.sh dist
COPY . .
RUN make dist

FROM debian:bookworm-slim
# The user comes first, so that its number, which volumes remember, is the same in every image.
RUN --mount=from=build,source=/source/.build/dist,target=/dist \
    useradd --system --user-group --uid 8470 --home-dir /var/lib/latchkey latchkey \
    && apt-get update \
    && apt-get install -y --no-install-recommends curl /dist/latchkey_*.deb \
    && rm -rf /var/lib/apt/lists/*

USER latchkey
WORKDIR /var/lib/latchkey
ENV LATCHKEY_DATA=/var/lib/latchkey LATCHKEY_LISTEN=0.0.0.0:8470
VOLUME /var/lib/latchkey
EXPOSE 8470
# The second try is for a server that has the setting tls.
HEALTHCHECK --interval=10s CMD curl -fs http://127.0.0.1:8470/healthz || curl -fsk https://127.0.0.1:8470/healthz
ENTRYPOINT ["latchkey"]
CMD ["serve"]
