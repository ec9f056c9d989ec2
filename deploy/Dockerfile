# From the repository's root:
#   docker build -f deploy/Dockerfile -t pftools:cpu .
#   docker build -f deploy/Dockerfile -t pftools:cuda --build-arg TORCH=cu132 .
# torch's CUDA build brings its own libraries, so both images have the same base.
FROM python:3.14-slim AS build
ARG TORCH=cpu
RUN pip install --no-cache-dir uv && uv venv /opt/venv
COPY . /source
RUN uv pip install --python /opt/venv --no-cache --compile-bytecode --torch-backend "$TORCH" \
    --constraint /source/constraints.txt "/source[decoding,endpoint,s3]"

FROM python:3.14-slim
COPY --from=build /opt/venv /opt/venv
COPY deploy/dask.yaml deploy/prefect.yaml /opt/pftools/
RUN useradd --create-home --user-group --uid 1000 pftools
ENV PATH=/opt/venv/bin:$PATH \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT=false \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/pftools/ui
USER 1000:1000
WORKDIR /home/pftools
CMD ["pftools", "--help"]
