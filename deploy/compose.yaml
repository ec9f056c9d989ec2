# The whole service on one machine. From the repository's root:
#   deploy/make-secrets.sh deploy/secrets
#   docker compose -f deploy/compose.yaml --env-file deploy/secrets/env up --detach --build
name: pftools

x-pftools: &pftools
  image: pftools:cpu
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?run deploy/make-secrets.sh}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?run deploy/make-secrets.sh}

x-computing: &computing
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  DASK_CONFIG: /opt/pftools/dask.yaml

x-tls: &tls
  - {source: dask-certificate, target: /etc/dask-tls/dask.crt}
  - {source: dask-key, target: /etc/dask-tls/dask.key}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets.sh}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 5s
      retries: 20

  prefect:
    <<: *pftools
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?run deploy/make-secrets.sh}
      PREFECT_SERVER_CSRF_PROTECTION_ENABLED: "true"
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://pftools.invalid
      PREFECT_SERVER_UI_API_URL: /api
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:4200/api/health")
      interval: 10s
      start_period: 2m

  worker:
    <<: *pftools
    command: prefect worker start --pool pftools --type process --install-policy never
    environment:
      <<: *computing
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING}
      PFTOOLS_SCHEDULER: tls://scheduler:8786
      DASK_DISTRIBUTED__DASHBOARD__LINK: http://127.0.0.1:8787/status
    secrets: *tls
    depends_on:
      prefect: {condition: service_healthy}

  scheduler:
    <<: *pftools
    command: dask scheduler --protocol tls --no-dashboard --dashboard-address :8787
    environment:
      DASK_CONFIG: /opt/pftools/dask.yaml
    secrets: *tls
    ports: ["127.0.0.1:8787:8787"]

  dask-worker:
    <<: *pftools
    command: >-
      dask worker tls://scheduler:8786 --nworkers ${DASK_WORKERS:-2} --nthreads 1
      --no-dashboard --dashboard-address 127.0.0.1:0
    environment: *computing
    secrets: *tls

  dask-gpu-worker:
    <<: *pftools
    profiles: [gpu]
    image: pftools:cuda
    build: {context: .., dockerfile: deploy/Dockerfile, args: {TORCH: cu132}}
    command: >-
      dask worker tls://scheduler:8786 --nthreads 1 --resources GPU=1
      --no-dashboard --dashboard-address 127.0.0.1:0
    environment: *computing
    secrets: *tls
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway asks for keys, so the rest stays inside the container.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -volume.max=0
      -master.volumeSizeLimitMB=1024 -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0
    environment: *s3-keys
    volumes: ["objects:/data"]
    ports: ["127.0.0.1:8333:8333"]

secrets:
  dask-certificate: {file: secrets/dask.crt}
  dask-key: {file: secrets/dask.key}

volumes:
  database:
  objects:
