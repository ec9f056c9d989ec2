#!/bin/sh
# Usage: make-secrets.sh FOLDER
# Writes random passwords (FOLDER/env) and the Dask cluster's TLS key into a new, private folder.
set -eu
folder=${1:?Name a folder that does not exist yet}
mkdir -m 700 "$folder"
cd "$folder"

cat >env <<END
POSTGRES_PASSWORD=$(openssl rand -hex 24)
PREFECT_API_AUTH_STRING=admin:$(openssl rand -hex 24)
AWS_ACCESS_KEY_ID=$(openssl rand -hex 10)
AWS_SECRET_ACCESS_KEY=$(openssl rand -hex 24)
END
chmod 600 env

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 825 \
  -subj /CN=dask-internal -keyout dask.key -out dask.crt
# A container's user must read these. On this machine the folder keeps others out.
chmod 644 dask.key dask.crt
