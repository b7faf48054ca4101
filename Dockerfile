# The image for `--worker docker:IMAGE`: docker build --tag penstock .
# Runners mount no folder into it, so the exchange, inputs and outputs must be in an object store.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/release/penstock /usr/local/bin/penstock
USER nobody
ENTRYPOINT ["penstock"]
