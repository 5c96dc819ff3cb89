# From the root of a checkout: docker build --file deploy/Dockerfile --tag sixgun:0.2.0 .

# The full image has the C compiler that the compiled build needs.
FROM python:3.11 AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY proto proto
COPY tools tools
COPY sdk sdk
COPY server server
COPY bots bots
RUN python3 -m venv /opt/sixgun \
    && SIXGUN_COMPILE=1 /opt/sixgun/bin/pip install --quiet --no-cache-dir \
        --constraint constraints.txt '.[postgres]'

FROM python:3.11-slim AS server
COPY --from=build /opt/sixgun /opt/sixgun
RUN install --directory --owner 10001 --group 10001 --mode 700 /var/lib/sixgun
# On this host, the server starts only with TLS or with --insecure.
ENV PATH=/opt/sixgun/bin:$PATH \
    SIXGUN_DATA=/var/lib/sixgun \
    SIXGUN_HOST=0.0.0.0
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/sixgun
VOLUME /var/lib/sixgun
EXPOSE 7600 7680
# The node's own loopback port is plain, so this holds whatever the ports and the certificate are.
HEALTHCHECK --interval=30s --timeout=15s --start-period=2m \
    CMD address=$(cat "$SIXGUN_DATA/admin-address") \
        && sixgun ladders --server "plain://$address" || exit 1
ENTRYPOINT ["sixgun-server"]
CMD ["serve"]

# Add --target worker, and tag it sixgun-worker:0.2.0. Bots can use every program installed here.
FROM server AS worker
USER root
# Java's packages need the folder for manuals, which the slim image may lack.
RUN mkdir --parents /usr/share/man/man1 \
    && apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap libseccomp2 tini \
        g++ make cmake nodejs default-jdk-headless rustc cargo golang-go \
    && rm -r /var/lib/apt/lists/*
USER 10001:10001
HEALTHCHECK NONE
# A sandbox's first process can outlive its parent, and Kubernetes has nothing that would reap it.
ENTRYPOINT ["tini", "-s", "--", "sixgun-server"]
CMD ["worker"]

FROM server
