# docker compose up                   the service
# docker compose --profile scale up   with Virtuoso and a Dask cluster; see docs/deployment.md
name: cnskb

x-cnskb: &cnskb
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  cnskb:
    <<: *cnskb
    ports: ["127.0.0.1:${CNSKB_PORT:-8000}:8000"]
    volumes: ["data:/data"]
    networks: [default, cluster]
    environment:
      CNSKB_TOKEN: ${CNSKB_TOKEN:-}
      CNSKB_READ_TOKEN: ${CNSKB_READ_TOKEN:-}
      CNSKB_DASK_SCHEDULER: ${CNSKB_DASK_SCHEDULER:-}
      CNSKB_PUBLISH_PASSWORD: ${CNSKB_PUBLISH_PASSWORD:-}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client, sys;
          server = http.client.HTTPConnection('127.0.0.1', 8000);
          server.request('GET', '/health');
          sys.exit(server.getresponse().status != 200)
      interval: 30s
      timeout: 10s
      start_period: 2m

  store:
    profiles: [scale]
    image: openlink/virtuoso-opensource-7:7.2.13
    restart: unless-stopped
    ports: ["127.0.0.1:8890:8890"]
    volumes: ["store:/database"]
    environment:
      DBA_PASSWORD: ${CNSKB_PUBLISH_PASSWORD:-}

  # Dask runs any code that it is sent, so it has a network of its own and no published port.
  scheduler:
    <<: *cnskb
    profiles: [scale]
    networks: [cluster]
    command: [dask, scheduler, --port, "8786", --no-dashboard]

  worker:
    <<: *cnskb
    profiles: [scale]
    networks: [cluster]
    depends_on: [scheduler]
    command: [dask, worker, "tcp://scheduler:8786", --nworkers, auto, --no-dashboard]

networks:
  cluster:
    internal: true

volumes:
  data:
  store:
