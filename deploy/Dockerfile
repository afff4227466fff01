# From the repository's root:
#   docker build -f deploy/Dockerfile -t trialsieve:cpu .
#   docker build -f deploy/Dockerfile -t trialsieve:cuda --build-arg TORCH_INDEX= .
# With no index named, torch is the CUDA build. It carries its own libraries, so the host needs
# only a driver and NVIDIA's container toolkit.

FROM python:3.11-slim-bookworm AS build
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/trialsieve/bin:$PATH
WORKDIR /source
COPY deploy/constraints.txt ./
RUN python -m venv /opt/trialsieve \
    && pip install --no-deps --constraint constraints.txt ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch
COPY pyproject.toml README.md LICENSE ./
COPY agent agent
COPY fhir_adapters fhir_adapters
COPY model model
COPY trialsieve trialsieve
COPY workers workers
RUN pip install --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home trialsieve \
    && install --directory --owner trialsieve --mode 0700 /var/lib/trialsieve /var/cache/trialsieve
COPY --from=build /opt/trialsieve /opt/trialsieve
ENV PATH=/opt/trialsieve/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    TRIALSIEVE_HOME=/var/lib/trialsieve \
    XDG_CACHE_HOME=/var/cache/trialsieve
USER 10001
WORKDIR /var/lib/trialsieve
CMD ["trialsieve", "--help"]
