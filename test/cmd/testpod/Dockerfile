# For running test/e2e on another cluster; docs/traffic.md has the commands.
FROM scratch
COPY testpod /testpod
USER 65532:65532
ENTRYPOINT ["/testpod"]
