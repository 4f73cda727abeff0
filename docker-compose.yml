# Needs SECRET_KEY, POSTGRES_PASSWORD and ALLOWED_HOSTS: see docs/deployment.md.
name: showup

x-app: &app
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://showup:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to letters and digits}@postgres/showup
    REDIS_URL: redis://redis:6379/0
    SECRET_KEY: ${SECRET_KEY:?set SECRET_KEY to 50 or more random characters}
    FORMER_SECRET_KEYS: ${FORMER_SECRET_KEYS:-}
    ALLOWED_HOSTS: ${ALLOWED_HOSTS:?set ALLOWED_HOSTS to the host name that staff use}
    TIME_ZONE: ${TIME_ZONE:-UTC}
    PUBLIC_URL: ${PUBLIC_URL:-}
    REQUIRE_TWO_FACTOR: ${REQUIRE_TWO_FACTOR:-yes}
    IDLE_MINUTES: ${IDLE_MINUTES:-15}
    WATCHED_ROOT: ${WATCHED_ROOT:-}
    EMAIL_URL: ${EMAIL_URL:-}
    EMAIL_FROM: ${EMAIL_FROM:-}
    TWILIO_AUTH_TOKEN: ${TWILIO_AUTH_TOKEN:-}
    METRICS_TOKEN: ${METRICS_TOKEN:-}
    WEBHOOK_ALLOWED_NETWORKS: ${WEBHOOK_ALLOWED_NETWORKS:-}
    WEBHOOK_ALLOW_HTTP: ${WEBHOOK_ALLOW_HTTP:-no}
    # With no value, one that is unset stays unset.
    LOG_FORMAT:
    OPEN_METEO_HISTORY_URL:
    OPEN_METEO_KEY:
    OPEN_METEO_URL:
    TICK_SECONDS:
    TWILIO_URL:
    # The port is published on loopback only, so X-Forwarded-Proto comes from your HTTPS proxy.
    FORWARDED_ALLOW_IPS: "*"
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-checked: &checked
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 60s

services:
  migrate:
    <<: *app
    command: python manage.py migrate --no-input
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *app
    command: gunicorn config.wsgi --workers 2 --threads 4
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *checked
      test: python -c "import urllib.request as web; web.urlopen('http://127.0.0.1:$$PORT/readyz')"

  worker:
    <<: *app
    command: celery --app config worker --pool prefork --concurrency 2 --loglevel warning
    healthcheck:
      <<: *checked
      test: celery --app config inspect ping --timeout 10 --destination celery@$$(uname -n)

  beat:
    <<: *app
    command: sh -c 'exec celery --app config beat --schedule $$TMPDIR/beat-schedule --loglevel warning'
    healthcheck:
      <<: *checked
      # A running beat saves its schedule every three minutes.
      test: find $$TMPDIR -name 'beat-schedule*' -mmin -10 | grep -q .

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: showup
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to letters and digits}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checked
      interval: 5s
      test: pg_isready --host 127.0.0.1 --username showup

  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    volumes: ["redis:/data"]
    healthcheck:
      <<: *checked
      interval: 5s
      test: redis-cli ping

volumes:
  postgres:
  redis:
