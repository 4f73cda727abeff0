"""The services of docker-compose.yml, started as plain processes."""

import json
import os
import re
import shutil
import subprocess
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import time, timedelta
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.utils import timezone

from interventions.models import Team, WorkItem
from interventions.teams import adopt_new_clinics
from interventions.windows import window_for
from risk.models import RiskModel
from scheduling.clock import local_date
from scheduling.simulation.world import ZONE
from tests.clinic import ROOT, command, load_simulated
from tests.processes import (
    COMPOSE,
    SERVICES,
    environment,
    free_port,
    is_listening,
    running,
    service,
    wait_for,
)


def image_in(folder):
    """Only the files that the Dockerfile is given."""
    for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (folder / name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def test_every_lasting_service_has_a_health_check_and_no_secret_has_a_default():
    assert {name for name, service in SERVICES.items() if "healthcheck" in service} == {
        *("web", "worker", "beat", "postgres", "redis")
    }
    assert set(re.findall(r"\$\{(?:SECRET_KEY|POSTGRES_PASSWORD)\b(..)", COMPOSE)) == {":?"}


@pytest.mark.skipif(
    not (os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL")),
    reason="needs DATABASE_URL and REDIS_URL",
)
@pytest.mark.django_db(transaction=True)
def test_beat_and_a_prefork_worker_train_and_turn_an_api_post_into_a_work_item(tmp_path, partner):
    load_simulated(today=local_date(timezone.now(), ZONE))
    adopt_new_clinics()
    Team.objects.update(run_time=time.max, outreach_capacity=1000)
    token = command("create_api_key", "Feed", "--source", "simulated").strip()
    image, log = image_in(tmp_path / "app"), tmp_path / "log"
    port, database = free_port(), urlsplit(os.environ["DATABASE_URL"])
    env = environment(
        DATABASE_URL=database._replace(path=connection.settings_dict["NAME"]).geturl(),
        REDIS_URL=os.environ["REDIS_URL"],
        QUEUE_NAME=f"test-{uuid.uuid4()}",
        SECRET_KEY="only for tests",
        ALLOWED_HOSTS="showup.example.org",
        GUNICORN_CMD_ARGS=f"--bind 127.0.0.1:{port}",
        PORT=port,
        TMPDIR=tmp_path,
        TICK_SECONDS=1,
        METRICS_TOKEN=token,
        PROMETHEUS_MULTIPROC_DIR=tmp_path,
        WEBHOOK_ALLOWED_NETWORKS="127.0.0.1/32",
        WEBHOOK_ALLOW_HTTP=1,
    )
    partner.origin = f"http://127.0.0.1:{partner.server_port}"
    endpoint = partner.endpoint(source="simulated", events=["list.changed"])

    def api(path, body=None):
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Host": "showup.example.org",
            "X-Forwarded-Proto": "https",
        }
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}/api/v1/{path}", data, headers)
        with urllib.request.urlopen(request) as response:
            return json.load(response)

    subprocess.run(service("migrate"), cwd=image, env=env, check=True)
    with ExitStack() as stack:
        options = {"cwd": image, "env": env, "stderr": stack.enter_context(log.open("a"))}
        for name in ("web", "worker", "beat"):
            stack.enter_context(running(service(name), **options))
        model = wait_for(RiskModel.objects.first)

        team = Team.objects.first()
        team.rules.update(risk_threshold=0)
        booking = {
            "appointment_id": "posted",
            "patient_id": "newcomer",
            "clinic": team.name,
            "start": f"{window_for(team, team.today()).last_day} 10:00",
            "booked_at": str(team.today() - timedelta(30)),
            "status": "booked",
        }
        wait_for(lambda: is_listening(port))
        assert api("appointments/", booking)["created"] == 1
        Team.objects.update(run_time=time.min)

        item = wait_for(WorkItem.objects.filter(patient__external_id="newcomer").first)
        assert (item.state, item.run.started_by) == ("open", "schedule")
        assert api("scores/?appointment_id=posted")["results"][0]["model"] == model.pk
        assert (RiskModel.objects.count(), model.training.started_by) == (1, "schedule")

        api("appointments/", booking | {"appointment_id": "later", "patient_id": "latecomer"})
        assert wait_for(lambda: partner.heard(endpoint))[0]["data"]["team_id"] == team.pk
        assert item.run.items.filter(patient__external_id="latecomer").exists()
        for name in ("web", "worker", "beat"):
            check = SERVICES[name]["healthcheck"]["test"]
            subprocess.run(check, shell=True, cwd=image, env=env, check=True)

        # Whichever of the web server's processes answers, it speaks for them all and the workers.
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(api, ["key/"] * 17))
        headers = {"Authorization": f"Bearer {token}"}
        scrape = urllib.request.Request(f"http://127.0.0.1:{port}/metrics", headers=headers)
        for _ in range(4):
            metrics = urllib.request.urlopen(scrape).read().decode()
            assert 'showup_http_responses_total{area="partners",status="200"} 20.0' in metrics
            assert (
                'showup_tasks_total{outcome="success",task="interventions.tasks.tick"}' in metrics
            )

    lines = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
    night = next(line for line in lines if line.get("task") == "interventions.tasks.run_team")
    assert (night["outcome"], len(night["task_id"])) == ("success", 36)
    assert "newcomer" not in log.read_text()
