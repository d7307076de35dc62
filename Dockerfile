# deploy/build-image puts a static binary and the CA certificates in target/image.
FROM scratch
ARG TARGETARCH
COPY target/image/$TARGETARCH/ /
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/statusfold"]
CMD ["run"]
