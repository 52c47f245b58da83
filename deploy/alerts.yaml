# Prometheus alerting rules to start from. docs/admin/monitoring.md describes the metrics.
groups:
  - name: company-bible
    rules:
      - {alert: BibleCannotWork, expr: bible_database_up == 0 or bible_outdated == 1, for: 2m}
      - {alert: BibleUnscheduled, expr: max(bible_scheduled) == 0, for: 15m}
      - {alert: BibleSourceLags, expr: max by (source) (bible_source_lag_seconds unless bible_source_paused == 1) > 3600}
      - {alert: BibleSourceFails, expr: max by (source) (bible_source_failing + bible_source_closed) > 0, for: 30m}
      - {alert: BibleErasureWaits, expr: 'max(bible_backlog{kind="erasures"}) > 0', for: 30m}
      - {alert: BiblePushFails, expr: max by (team) (bible_push_failing) == 1, for: 30m}
      - {alert: BibleJobsFail, expr: 'sum by (task) (increase(bible_job_failures_total[15m])) > 3'}
      - {alert: BibleRequestsFail, expr: 'sum(rate(bible_request_duration_seconds_count{status=~"5.."}[5m])) > 0', for: 10m}
