# Built by `pnpm images`. The base's entry point must be Node.js 24.
ARG BASE_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot
FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="flyte-apps-control-plane" org.opencontainers.image.licenses="Apache-2.0"
COPY LICENSE dist/THIRD-PARTY-LICENSES.txt dist/control-plane.mjs /app/
# Left to itself, glibc raises these after the first large answer, and then keeps the memory of every burst.
ENV MALLOC_MMAP_THRESHOLD_=1048576 MALLOC_TRIM_THRESHOLD_=2097152
USER 65532:65532
EXPOSE 8090
CMD ["/app/control-plane.mjs", "control-plane"]
