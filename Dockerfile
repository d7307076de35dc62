# CI has no container engine, so this file is not built there.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package statusfold

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/statusfold /usr/local/bin/statusfold
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/statusfold"]
CMD ["run"]
