FROM python:3.12-slim

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home showup \
    && install --directory --owner showup /var/lib/showup-metrics

WORKDIR /app
COPY requirements/base.txt requirements/base.txt
RUN pip install --no-cache-dir -r requirements/base.txt

# .dockerignore lists what this takes.
COPY . .

USER showup
ENV PYTHONUNBUFFERED=1 PORT=8000 TMPDIR=/tmp DATA_DIR=/home/showup/data \
    PROMETHEUS_MULTIPROC_DIR=/var/lib/showup-metrics
EXPOSE 8000
# No --preload: a worker forked after Polars or LightGBM has run would hang.
CMD ["gunicorn", "config.wsgi", "--workers", "2", "--threads", "4"]
