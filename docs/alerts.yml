# Example rules for Prometheus. They expect a scrape job named showup: see operations.md.
# Every web server reports the same figures from the database, hence `max`.
groups:
  - name: showup
    rules:
      - alert: ShowupIsDown
        expr: max(up{job="showup"}) == 0 or max(showup_database_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "Staff can't work: the web server or its database is not answering." }
      - alert: ShowupSchedulerHasStopped
        # Leave this one out of the embedded set-up, which has no workers.
        expr: >
          max(showup_database_up) == 1 unless
          time() - max(showup_task_timestamp_seconds{task="interventions.tasks.tick", outcome="success"}) < 600
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "No tick has ended for ten minutes. Check beat, Redis and the workers." }
      - alert: ShowupListIsLate
        expr: max by (team_id, team) (showup_night_late) == 1 or max by (team_id, team) (showup_night_failed) == 1
        for: 25m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.team }} has no new list. See Nightly runs." }
      - alert: ShowupIsAnsweringWithErrors
        expr: >
          sum(rate(showup_http_responses_total{status=~"5.."}[10m]))
          / sum(rate(showup_http_responses_total[10m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "More than 2% of requests fail. The log says where." }
      - alert: ShowupPagesAreSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(showup_http_duration_seconds_bucket{area="staff"}[10m]))) > 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "One staff page in twenty takes more than a second." }
      - alert: ShowupTaskIsFailing
        expr: time() - max by (task) (showup_task_timestamp_seconds{outcome="failure"}) < 600
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.task }} keeps failing. The log says where." }
      - alert: ShowupFeedIsStale
        expr: max by (source) (showup_feed_stale) == 1
        labels: { severity: warning }
        annotations: { summary: "Nothing has come from {{ $labels.source }}, so lists may hold cancelled visits." }
      - alert: ShowupOutboxIsStuck
        # A day's reminders fall due together, and take a while to go.
        expr: max by (outbox) (showup_outbox_delay_seconds) > 3 * 3600
        labels: { severity: warning }
        annotations: { summary: "Some {{ $labels.outbox }} are three hours overdue." }
      - alert: ShowupCannotSend
        expr: max(showup_channel_failing) == 1 or max(showup_webhooks_failing) > 0
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "A channel or a webhook is failing. See Reminders and Connections." }
      - alert: ShowupNeedsAnAdministrator
        expr: max(showup_alerts_open) > 0
        for: 1d
        labels: { severity: warning }
        annotations: { summary: "A check has been failing for a day. See Monitoring." }
