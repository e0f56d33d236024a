# A worker. To give your plans their toolchain, build your own image FROM this one.
FROM node:22.22.0-bookworm-slim AS build
WORKDIR /opt/improve
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/build.js && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22.22.0-bookworm-slim
ARG CODEX_VERSION=0.177.3
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git procps ripgrep tini \
  && rm -rf /var/lib/apt/lists/* \
  && npm install --global --no-audit --no-fund "@openai/codex@${CODEX_VERSION}" \
  && npm cache clean --force

# The worker writes to the mounted repository, so it must be that repository's owner.
ARG WORKER_UID=1000
ARG WORKER_GID=1000
RUN test "${WORKER_UID}" != 0 \
  || { echo 'Root has no sandbox here. Give the repository to another user, and set WORKER_UID to that one.' >&2; exit 1; }
ENV IMPROVE_HOME=/var/lib/improve CODEX_HOME=/var/lib/codex
RUN groupmod --non-unique --gid "${WORKER_GID}" node \
  && usermod --non-unique --uid "${WORKER_UID}" node \
  && install -d -m 0700 -o node -g node "${IMPROVE_HOME}" "${CODEX_HOME}"

COPY --from=build /opt/improve /opt/improve
RUN ln -s /opt/improve/dist/src/cli/improve.js /usr/local/bin/improve

USER node
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s CMD ["node", "/opt/improve/deploy/healthy.js"]
# Jobs are detached, so they become children of process 1, which has to collect them.
ENTRYPOINT ["tini", "--"]
CMD ["improve", "worker", "/repository"]
