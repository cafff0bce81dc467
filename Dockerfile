# The daemon, on port 7070, with its files in the volume /data. See docs/containers.md.
FROM python:3.13-slim AS build

ARG EXTRAS=postgres
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
# hadolint ignore=DL3013
RUN python -m venv --without-pip /opt/haltwire \
    && pip --python /opt/haltwire/bin/python install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.13-slim

RUN groupadd --gid 10001 haltwire \
    && useradd --uid 10001 --gid 10001 --no-log-init --create-home haltwire \
    && install -d -o 10001 -g 10001 -m 0700 /data
COPY --from=build /opt/haltwire /opt/haltwire

# On any address but loopback, the daemon refuses to start until a key exists.
ENV PATH="/opt/haltwire/bin:${PATH}" \
    HALTWIRE_DATA_DIR=/data \
    HALTWIRE_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 7070
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["haltwire", "healthcheck"]
ENTRYPOINT ["haltwire"]
CMD ["serve"]
