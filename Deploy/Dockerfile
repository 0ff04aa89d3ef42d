# From the repository's root: docker build --file Deploy/Dockerfile --tag latchkey .
FROM swift:6.3-bookworm AS build
WORKDIR /source
COPY Scripts/install-packages.sh Scripts/
RUN Scripts/install-packages.sh build
COPY . .
RUN swift build --configuration release --product latchkey \
    && mkdir -p /staged/bin /staged/lib \
    && cp .build/release/latchkey /staged/bin/ \
    && ldd .build/release/latchkey | awk '$3 ~ /\/swift\// { print $3 }' | xargs cp --target-directory /staged/lib

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl libcurl4 libgnutls30 libhidapi-hidraw0 \
        libmicrohttpd12 libpcsclite1 libpq5 libpsl5 libqrencode4 libsqlite3-0 libssl3 libutf8proc2 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 8470 latchkey \
    && install -d -o latchkey -m 0700 /var/lib/latchkey
COPY --from=build /staged/ /usr/local/
RUN ldconfig

USER latchkey
WORKDIR /var/lib/latchkey
ENV LATCHKEY_DATA=/var/lib/latchkey LATCHKEY_LISTEN=0.0.0.0:8470
VOLUME /var/lib/latchkey
EXPOSE 8470
# The second try is for a server that has the setting tls.
HEALTHCHECK --interval=10s CMD curl -fs http://127.0.0.1:8470/healthz || curl -fsk https://127.0.0.1:8470/healthz
ENTRYPOINT ["latchkey"]
CMD ["serve"]
