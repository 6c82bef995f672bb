ARG NODE_IMAGE
FROM ${NODE_IMAGE}
ADD host.tar /opt/openclaw/
ENV PATH=/opt/openclaw/node_modules/.bin:$PATH \
    OPENCLAW_DISABLE_BONJOUR=1 OPENCLAW_NO_AUTO_UPDATE=1 OPENCLAW_NO_RESPAWN=1 OPENCLAW_OFFLINE=1 OPENCLAW_SKIP_CHANNELS=1

# The home folder becomes a volume, which starts as a copy of it, owner included.
USER node
WORKDIR /home/node
COPY packages /opt/packages
RUN npm_config_offline=true bash -e /opt/packages/install.sh
COPY --chown=node:node openclaw.json .openclaw/openclaw.json

COPY healthy.sh /opt/
CMD ["openclaw", "gateway"]
