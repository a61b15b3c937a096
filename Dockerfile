# The belay command. Mount a project, the folder that holds belay.yaml, at /project.
FROM node:22-slim AS build
WORKDIR /opt/belay
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22-slim
# tini reaps what the shell tool leaves behind; git is for skills kept in repositories.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/belay/package.json /opt/belay/LICENSE /opt/belay/
COPY --from=build /opt/belay/node_modules /opt/belay/node_modules
COPY --from=build /opt/belay/dist /opt/belay/dist
RUN ln -s /opt/belay/dist/bin.js /usr/local/bin/belay && install -d -o node -g node /project

USER node
WORKDIR /project
# Any address but loopback needs `auth` in belay.yaml.
ENV NODE_ENV=production BELAY_SERVER_HOST=0.0.0.0 BELAY_SERVER_PORT=4100
EXPOSE 4100
ENTRYPOINT ["tini", "--", "belay"]
CMD ["serve"]
