# Copy example.env to .env and site/settings.example.toml to site/settings.toml, fill them in, and then:
#   docker compose up --detach
name: trialsieve

x-environment: &environment
  TRIALSIEVE_SETTINGS: /etc/trialsieve/settings.toml
  TRIALSIEVE_STORE__URL: postgresql://trialsieve:${POSTGRES_PASSWORD:?set it in .env}@postgres/trialsieve
  TRIALSIEVE_BROKER__URL: amqp://trialsieve:${RABBITMQ_PASSWORD:?set it in .env}@rabbitmq/trialsieve

x-service: &service
  image: trialsieve:cpu
  environment: *environment
  volumes:
    - ./site:/etc/trialsieve:ro
    - models:/var/cache/trialsieve
  depends_on:
    migrate: {condition: service_completed_successfully}
    rabbitmq: {condition: service_healthy}
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 2m
  healthcheck:
    test: [CMD, trialsieve, health, --heartbeat]
    interval: 1m
    timeout: 30s
    start_period: 1m

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: trialsieve
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    # By default, a failed statement's log entry quotes the row, and with it the patient.
    # With no keepalives, a worker's machine that loses power would hold its locks for two hours.
    command: [postgres, -c, log_error_verbosity=terse, -c, tcp_keepalives_idle=60, -c, tcp_keepalives_interval=10]
    volumes: ["store:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, trialsieve]
      interval: 10s

  rabbitmq:
    image: rabbitmq:4.2
    hostname: rabbitmq  # its data is filed under this name
    environment:
      RABBITMQ_DEFAULT_USER: trialsieve
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD}
      RABBITMQ_DEFAULT_VHOST: trialsieve
    volumes: ["broker:/var/lib/rabbitmq"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, gosu, rabbitmq, rabbitmq-diagnostics, --quiet, check_port_connectivity]
      interval: 15s
      start_period: 1m

  migrate:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [trialsieve, migrate]
    depends_on:
      postgres: {condition: service_healthy}
    restart: "no"
    healthcheck: {disable: true}

  fetch:
    <<: *service
    command: [celery, -A, workers, --quiet, worker, -Q, fetch, --concurrency, "2"]

  # COMPOSE_PROFILES in .env chooses one of the two screen workers. Together they would undo each other's work,
  # since a result made by other models is screened again.
  screen:
    <<: *service
    profiles: [cpu]
    command: [celery, -A, workers, --quiet, worker, -Q, screen]

  screen-gpu:
    <<: *service
    profiles: [gpu]
    image: trialsieve:cuda
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: {TORCH_INDEX: ""}
    command: [celery, -A, workers, --quiet, worker, -Q, screen]
    environment:
      <<: *environment
      # The biobert profile's tuned weights are licensed CC-BY-NC-3.0: for NON-COMMERCIAL use only. Otherwise set
      # GPU_MODEL_PROFILE=compact, or tune your own with `trialsieve train encoder` (docs/training.md).
      TRIALSIEVE_MODELS__PROFILE: ${GPU_MODEL_PROFILE:-biobert}
      TRIALSIEVE_MODELS__DEVICE: cuda  # it stops if it cannot use the card, and never falls back on the CPU
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  publish:
    <<: *service
    command: [celery, -A, workers, --quiet, worker, -Q, publish]

  # These two are for a hospital's own language model: see docs/language-model.md. One that has a server already
  # needs only the profile `read`, and only if the model is to read charts.
  read:
    <<: *service
    profiles: [read, language-model]
    command: [celery, -A, workers, --quiet, worker, -Q, read]

  language-model:
    image: vllm/vllm-openai:v0.12.0
    profiles: [language-model]
    command: ["${LANGUAGE_MODEL:-}", --max-model-len, "16384"]  # it has no published port, so only this stack reaches it
    environment:
      VLLM_NO_USAGE_STATS: "1"
      HF_HUB_DISABLE_TELEMETRY: "1"
    volumes: ["language-model:/root/.cache/huggingface"]
    shm_size: 2gb
    restart: unless-stopped
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  scheduler:
    <<: *service
    command: [trialsieve, scheduler, --metrics-host, 0.0.0.0, --metrics-port, "9464"]
    ports: ["127.0.0.1:9464:9464"]

  web:
    <<: *service
    command: [trialsieve, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *environment
      TRIALSIEVE_WEB__ALLOW_HTTP: "true"  # the port is published only on the host's loopback
    ports: ["127.0.0.1:8000:8000"]  # put the hospital's TLS proxy in front of it
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/sign-in')"]
      interval: 1m
      start_period: 1m

volumes:
  broker:
  language-model:
  models:
  store:
