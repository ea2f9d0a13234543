# Built by `pnpm images`. The base's entry point must be Node.js 24.
ARG BASE_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot
FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="flyte-apps-data-plane" org.opencontainers.image.licenses="Apache-2.0"
COPY LICENSE dist/THIRD-PARTY-LICENSES.txt dist/data-plane.mjs /app/
USER 65532:65532
EXPOSE 8091
CMD ["/app/data-plane.mjs", "data-plane"]
