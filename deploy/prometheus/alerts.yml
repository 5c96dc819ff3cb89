# docs/deploy.md says what to do about each. To test a change: promtool test rules alerts.test.yml
groups:
  - name: sixgun-ladders
    rules:
      - alert: SixgunTurnsSlow
        expr: |
          histogram_quantile(0.99,
            sum by (ladder, le) (rate(sixgun_turn_latency_seconds_bucket[5m]))
          ) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Over 1% of turns on {{ $labels.ladder }} take the server more than 250 ms.

      # A ladder with nobody on it is idle, and no fault.
      - alert: SixgunLadderStalled
        expr: |
          sum by (ladder) (sixgun_live_matches + sixgun_waiting_bots) > 0
          unless
          sum by (ladder) (
            rate(sixgun_thinking_seconds_count[2m]) + rate(sixgun_timeouts_total[2m])
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Bots are waiting on {{ $labels.ladder }}, and no move has been made for 10 minutes.

      - alert: SixgunLadderUnowned
        expr: sum by (ladder) (sixgun_ladder_hosted) == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No node hosts {{ $labels.ladder }}.

      # A node voids what it cannot replay as it starts, before its first scrape, so `increase`
      # alone would miss those.
      - alert: SixgunMatchesVoided
        expr: |
          sum by (ladder) (
            increase(sixgun_matches_total{outcome="void"}[15m]) > 0
            or
            sixgun_matches_total{outcome="void"} > 0
              and on (job, instance) time() - process_start_time_seconds < 15 * 60
          )
        labels:
          severity: warning
        annotations:
          summary: A live match on {{ $labels.ladder }} was voided.

      # One broken bot forfeits at a steady rate. A share that has doubled points to the network.
      - alert: SixgunForfeitsRising
        expr: |
          (
            sum by (ladder) (increase(sixgun_matches_total{outcome="forfeit"}[30m]))
            / sum by (ladder) (increase(sixgun_matches_total[30m])) > 0.1
            and sum by (ladder) (increase(sixgun_matches_total{outcome="forfeit"}[30m])) >= 10
          )
          unless
          sum by (ladder) (increase(sixgun_matches_total{outcome="forfeit"}[30m]))
            / sum by (ladder) (increase(sixgun_matches_total[30m]))
          < 2 * sum by (ladder) (increase(sixgun_matches_total{outcome="forfeit"}[1d] offset 30m))
            / sum by (ladder) (increase(sixgun_matches_total[1d] offset 30m))
        labels:
          severity: warning
        annotations:
          summary: Far more matches than usual on {{ $labels.ladder }} end in a forfeit.

      - alert: SixgunRatingsStale
        expr: max by (ladder) (sixgun_ratings_lag_seconds) > 10 * 60
        labels:
          severity: warning
        annotations:
          summary: Results on {{ $labels.ladder }} have waited over 10 minutes to be rated.

  - name: sixgun-nodes
    rules:
      - alert: SixgunNodeDown
        expr: up{job="sixgun"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Node {{ $labels.instance }} does not answer.

      # Discovery drops a pod that is gone, and then there is no `up` to be 0.
      - alert: SixgunNoNodes
        expr: absent(up{job="sixgun"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Prometheus finds no Sixgun node.

      - alert: SixgunSlotsMissing
        expr: max by (ladder) (sixgun_slots_missing) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A table on {{ $labels.ladder }} needs more slots than there are.

      - alert: SixgunSlotQueueSlow
        expr: |
          histogram_quantile(0.9,
            sum by (ladder, le) (rate(sixgun_slot_wait_seconds_bucket[30m]))
          ) > 300
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Submitted bots on {{ $labels.ladder }} wait over 5 minutes for a slot.

      # A bot's own failures are for its owner, and wake nobody.
      - alert: SixgunWorkersFailing
        expr: |
          (sum(increase(sixgun_sandbox_runs_total{outcome="worker_failed"}[15m])) >= 5)
          > 0.05 * sum(increase(sixgun_sandbox_runs_total[15m]))
        labels:
          severity: warning
        annotations:
          summary: Workers are failing or being lost.

      - alert: SixgunSubmissionsWaiting
        expr: max by (ladder) (sixgun_waiting_submissions) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Submitted bots on {{ $labels.ladder }} cannot play until the operator acts.

      - alert: SixgunSchedulingFailing
        expr: sum by (ladder, source) (increase(sixgun_source_failures_total[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: Scheduling of {{ $labels.source }} on {{ $labels.ladder }} has failed.

      - alert: SixgunCommitsFailing
        expr: increase(sixgun_commit_failures_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: Node {{ $labels.instance }} has failed to save moves.

      - alert: SixgunCommitsSlow
        expr: |
          histogram_quantile(0.99,
            sum by (instance, le) (rate(sixgun_commit_seconds_bucket[5m]))
          ) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Over 1% of commits on {{ $labels.instance }} take more than 100 ms.

      - alert: SixgunDiskLow
        expr: sixgun_disk_free_bytes < 2 * 1024^3
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Node {{ $labels.instance }} has {{ $value | humanize1024 }}B of disk left.

      # A trend needs some history behind it, which a new pod lacks.
      - alert: SixgunDiskFilling
        expr: |
          predict_linear(sixgun_disk_free_bytes[6h], 2 * 24 * 3600) < 0
          and sixgun_disk_free_bytes offset 3h
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: At this rate, the disk of {{ $labels.instance }} is full within two days.

      # The time is in the database, so every node gives the same. It is 0 until the first backup.
      - alert: SixgunBackupOld
        expr: time() - max(sixgun_last_backup_timestamp_seconds) > 2 * 24 * 3600
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: No backup has been made for two days.
