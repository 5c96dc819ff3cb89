# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a ladder with 2% of slow turns alerts, and one with 0.5% or with no turns does not
    interval: 1m
    input_series:
      - {series: 'sixgun_turn_latency_seconds_bucket{ladder="slow", le="0.25"}', values: 0+980x20}
      - {series: 'sixgun_turn_latency_seconds_bucket{ladder="slow", le="0.5"}', values: 0+1000x20}
      - {series: 'sixgun_turn_latency_seconds_bucket{ladder="slow", le="+Inf"}', values: 0+1000x20}
      - {series: 'sixgun_turn_latency_seconds_bucket{ladder="fine", le="0.25"}', values: 0+995x20}
      - {series: 'sixgun_turn_latency_seconds_bucket{ladder="fine", le="0.5"}', values: 0+1000x20}
      - {series: 'sixgun_turn_latency_seconds_bucket{ladder="fine", le="+Inf"}', values: 0+1000x20}
      - {series: 'sixgun_turn_latency_seconds_bucket{ladder="idle", le="0.5"}', values: 0x20}
      - {series: 'sixgun_turn_latency_seconds_bucket{ladder="idle", le="+Inf"}', values: 0x20}
    alert_rule_test:
      - {alertname: SixgunTurnsSlow, eval_time: 9m, exp_alerts: []}
      - alertname: SixgunTurnsSlow
        eval_time: 12m
        exp_alerts:
          - exp_labels: {ladder: slow, severity: warning}
            exp_annotations:
              summary: Over 1% of turns on slow take the server more than 250 ms.

  - name: stuck matches and unseated bots are stalls, and an empty ladder or timeouts are not
    interval: 30s
    input_series:
      - {series: 'sixgun_live_matches{ladder="stuck"}', values: 3x40}
      - {series: 'sixgun_waiting_bots{ladder="stuck"}', values: 0x40}
      - {series: 'sixgun_thinking_seconds_count{ladder="stuck"}', values: 500x40}
      - {series: 'sixgun_timeouts_total{ladder="stuck"}', values: 0x40}
      - {series: 'sixgun_live_matches{ladder="unseated"}', values: 0x40}
      - {series: 'sixgun_waiting_bots{ladder="unseated"}', values: 2x40}
      - {series: 'sixgun_thinking_seconds_count{ladder="unseated"}', values: 0x40}
      - {series: 'sixgun_timeouts_total{ladder="unseated"}', values: 0x40}
      - {series: 'sixgun_live_matches{ladder="empty"}', values: 0x40}
      - {series: 'sixgun_waiting_bots{ladder="empty"}', values: 0x40}
      - {series: 'sixgun_thinking_seconds_count{ladder="empty"}', values: 500x40}
      - {series: 'sixgun_timeouts_total{ladder="empty"}', values: 0x40}
      - {series: 'sixgun_live_matches{ladder="timing-out"}', values: 1x40}
      - {series: 'sixgun_waiting_bots{ladder="timing-out"}', values: 0x40}
      - {series: 'sixgun_thinking_seconds_count{ladder="timing-out"}', values: 500x40}
      - {series: 'sixgun_timeouts_total{ladder="timing-out"}', values: 0+1x40}
      - {series: 'sixgun_live_matches{ladder="busy"}', values: 3x40}
      - {series: 'sixgun_waiting_bots{ladder="busy"}', values: 1x40}
      - {series: 'sixgun_thinking_seconds_count{ladder="busy"}', values: 0+50x40}
      - {series: 'sixgun_timeouts_total{ladder="busy"}', values: 0x40}
    alert_rule_test:
      - {alertname: SixgunLadderStalled, eval_time: 9m, exp_alerts: []}
      - alertname: SixgunLadderStalled
        eval_time: 12m
        exp_alerts:
          - exp_labels: {ladder: stuck, severity: warning}
            exp_annotations:
              summary: Bots are waiting on stuck, and no move has been made for 10 minutes.
          - exp_labels: {ladder: unseated, severity: warning}
            exp_annotations:
              summary: Bots are waiting on unseated, and no move has been made for 10 minutes.

  - name: when a node dies, the ladder that nobody takes up alerts, and the one taken up does not
    interval: 1m
    input_series:
      - {series: 'sixgun_ladder_hosted{ladder="moved", instance="a"}', values: 1 1 stale}
      - {series: 'sixgun_ladder_hosted{ladder="moved", instance="b"}', values: 0 0 0 1 1 1}
      - {series: 'sixgun_ladder_hosted{ladder="orphan", instance="a"}', values: 1 1 stale}
      - {series: 'sixgun_ladder_hosted{ladder="orphan", instance="b"}', values: 0x5}
    alert_rule_test:
      - {alertname: SixgunLadderUnowned, eval_time: 2m, exp_alerts: []}
      - alertname: SixgunLadderUnowned
        eval_time: 3m
        exp_alerts:
          - exp_labels: {ladder: orphan, severity: critical}
            exp_annotations:
              summary: No node hosts orphan.

  - name: a void alerts for 15 minutes, even if it came before the node's first scrape
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{instance="old"}', values: -86400x40}
      - series: 'sixgun_matches_total{instance="old", ladder="voided", outcome="void"}'
        values: 2x9 3x30
      - series: 'sixgun_matches_total{instance="old", ladder="clean", outcome="void"}'
        values: 0x40
      - series: 'sixgun_matches_total{instance="old", ladder="clean", outcome="played"}'
        values: 0+9x40
      - {series: 'process_start_time_seconds{instance="new"}', values: _x10 590x30}
      - series: 'sixgun_matches_total{instance="new", ladder="replayed", outcome="void"}'
        values: _x10 1x30
    alert_rule_test:
      - {alertname: SixgunMatchesVoided, eval_time: 8m, exp_alerts: []}
      - alertname: SixgunMatchesVoided
        eval_time: 11m
        exp_alerts:
          - exp_labels: {ladder: voided, severity: warning}
            exp_annotations:
              summary: A live match on voided was voided.
          - exp_labels: {ladder: replayed, severity: warning}
            exp_annotations:
              summary: A live match on replayed was voided.
      - {alertname: SixgunMatchesVoided, eval_time: 27m, exp_alerts: []}

  - name: a node that stays down alerts, and a restart or another job does not
    interval: 1m
    input_series:
      - {series: 'up{job="sixgun", instance="dead"}', values: 1 0 0 0 0}
      - {series: 'up{job="sixgun", instance="restarted"}', values: 1 0 0 1 1}
      - {series: 'up{job="other", instance="other"}', values: 0x4}
    alert_rule_test:
      - {alertname: SixgunNodeDown, eval_time: 2m, exp_alerts: []}
      - alertname: SixgunNodeDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: sixgun, instance: dead, severity: critical}
            exp_annotations:
              summary: Node dead does not answer.

  - name: losing every target alerts, and losing one does not
    interval: 1m
    input_series:
      - {series: 'up{job="sixgun", instance="a"}', values: 1 stale}
      - {series: 'up{job="sixgun", instance="b"}', values: 1x4 stale}
    alert_rule_test:
      - {alertname: SixgunNoNodes, eval_time: 4m, exp_alerts: []}
      - alertname: SixgunNoNodes
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: sixgun, severity: critical}
            exp_annotations:
              summary: Prometheus finds no Sixgun node.

  - name: one failed commit alerts at once, and clears
    interval: 1m
    input_series:
      - {series: 'sixgun_commit_failures_total{instance="a"}', values: 0 0 0 1x10}
    alert_rule_test:
      - {alertname: SixgunCommitsFailing, eval_time: 2m, exp_alerts: []}
      - alertname: SixgunCommitsFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: Node a has failed to save moves.
      - {alertname: SixgunCommitsFailing, eval_time: 9m, exp_alerts: []}

  - name: a node with 2% of slow commits alerts, and one with 0.5% does not
    interval: 1m
    input_series:
      - {series: 'sixgun_commit_seconds_bucket{instance="slow", le="0.1"}', values: 0+980x20}
      - {series: 'sixgun_commit_seconds_bucket{instance="slow", le="0.25"}', values: 0+1000x20}
      - {series: 'sixgun_commit_seconds_bucket{instance="slow", le="+Inf"}', values: 0+1000x20}
      - {series: 'sixgun_commit_seconds_bucket{instance="fine", le="0.1"}', values: 0+995x20}
      - {series: 'sixgun_commit_seconds_bucket{instance="fine", le="0.25"}', values: 0+1000x20}
      - {series: 'sixgun_commit_seconds_bucket{instance="fine", le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - {alertname: SixgunCommitsSlow, eval_time: 9m, exp_alerts: []}
      - alertname: SixgunCommitsSlow
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: slow, severity: warning}
            exp_annotations:
              summary: Over 1% of commits on slow take more than 100 ms.

  - name: 1 GiB of free disk alerts, and 3 GiB does not
    interval: 1m
    input_series:
      - {series: 'sixgun_disk_free_bytes{instance="low"}', values: 1073741824x10}
      - {series: 'sixgun_disk_free_bytes{instance="fine"}', values: 3221225472x10}
    alert_rule_test:
      - {alertname: SixgunDiskLow, eval_time: 4m, exp_alerts: []}
      - alertname: SixgunDiskLow
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: low, severity: critical}
            exp_annotations:
              summary: Node low has 1GiB of disk left.

  - name: 30 GB that loses 1.2 GB an hour alerts, and one that loses a tenth of that does not
    interval: 5m
    input_series:
      - {series: 'sixgun_disk_free_bytes{instance="fast"}', values: 30000000000-100000000x60}
      - {series: 'sixgun_disk_free_bytes{instance="slow"}', values: 30000000000-10000000x60}
    alert_rule_test:
      - {alertname: SixgunDiskFilling, eval_time: 2h, exp_alerts: []}
      - alertname: SixgunDiskFilling
        eval_time: 4h30m
        exp_alerts:
          - exp_labels: {instance: fast, severity: warning}
            exp_annotations:
              summary: At this rate, the disk of fast is full within two days.

  - name: a rise in forfeits alerts, and a steady share, a small share or a handful does not
    interval: 1m
    input_series:
      - {series: 'sixgun_matches_total{ladder="rising", outcome="played"}', values: 0+10x180}
      - {series: 'sixgun_matches_total{ladder="rising", outcome="forfeit"}', values: 0x150 3+3x29}
      - {series: 'sixgun_matches_total{ladder="steady", outcome="played"}', values: 0+10x180}
      - {series: 'sixgun_matches_total{ladder="steady", outcome="forfeit"}', values: 0+3x180}
      - {series: 'sixgun_matches_total{ladder="large", outcome="played"}', values: 0+100x180}
      - {series: 'sixgun_matches_total{ladder="large", outcome="forfeit"}', values: 0x150 3+3x29}
      - {series: 'sixgun_matches_total{ladder="quiet", outcome="played"}', values: 0x180}
      - {series: 'sixgun_matches_total{ladder="quiet", outcome="forfeit"}', values: 0x170 4x9}
    alert_rule_test:
      - {alertname: SixgunForfeitsRising, eval_time: 150m, exp_alerts: []}
      - alertname: SixgunForfeitsRising
        eval_time: 180m
        exp_alerts:
          - exp_labels: {ladder: rising, severity: warning}
            exp_annotations:
              summary: Far more matches than usual on rising end in a forfeit.

  - name: ratings that fall behind on the hosting node alert, and a short lag does not
    interval: 1m
    input_series:
      - {series: 'sixgun_ratings_lag_seconds{ladder="stale", instance="a"}', values: 0+60x15}
      - {series: 'sixgun_ratings_lag_seconds{ladder="stale", instance="b"}', values: 0x15}
      - {series: 'sixgun_ratings_lag_seconds{ladder="busy", instance="a"}', values: 40x15}
    alert_rule_test:
      - {alertname: SixgunRatingsStale, eval_time: 10m, exp_alerts: []}
      - alertname: SixgunRatingsStale
        eval_time: 11m
        exp_alerts:
          - exp_labels: {ladder: stale, severity: warning}
            exp_annotations:
              summary: Results on stale have waited over 10 minutes to be rated.

  - name: a backup alerts once it is two days old, and a new one ends that
    interval: 5m
    input_series:
      - {series: 'sixgun_last_backup_timestamp_seconds{instance="a"}', values: 3600x612 184000x12}
    alert_rule_test:
      - {alertname: SixgunBackupOld, eval_time: 49h, exp_alerts: []}
      - alertname: SixgunBackupOld
        eval_time: 51h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No backup has been made for two days.
      - {alertname: SixgunBackupOld, eval_time: 52h, exp_alerts: []}

  - name: a lasting shortage of slots alerts, and a worker's restart does not
    interval: 1m
    input_series:
      - {series: 'sixgun_slots_missing{ladder="large"}', values: 2x10}
      - {series: 'sixgun_slots_missing{ladder="duel"}', values: 0x4 2 2 0x4}
    alert_rule_test:
      - {alertname: SixgunSlotsMissing, eval_time: 4m, exp_alerts: []}
      - alertname: SixgunSlotsMissing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {ladder: large, severity: warning}
            exp_annotations:
              summary: A table on large needs more slots than there are.

  - name: long waits for a slot alert, and short ones do not
    interval: 1m
    input_series:
      - {series: 'sixgun_slot_wait_seconds_bucket{ladder="slow", le="300.0"}', values: 0+1x30}
      - {series: 'sixgun_slot_wait_seconds_bucket{ladder="slow", le="900.0"}', values: 0+2x30}
      - {series: 'sixgun_slot_wait_seconds_bucket{ladder="slow", le="+Inf"}', values: 0+2x30}
      - {series: 'sixgun_slot_wait_seconds_bucket{ladder="quick", le="300.0"}', values: 0+9x30}
      - {series: 'sixgun_slot_wait_seconds_bucket{ladder="quick", le="900.0"}', values: 0+9x30}
      - {series: 'sixgun_slot_wait_seconds_bucket{ladder="quick", le="+Inf"}', values: 0+9x30}
    alert_rule_test:
      - {alertname: SixgunSlotQueueSlow, eval_time: 10m, exp_alerts: []}
      - alertname: SixgunSlotQueueSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {ladder: slow, severity: warning}
            exp_annotations:
              summary: Submitted bots on slow wait over 5 minutes for a slot.

  - name: failing workers alert, and crashing bots do not
    interval: 1m
    input_series:
      - {series: 'sixgun_sandbox_runs_total{ladder="duel", outcome="crashed"}', values: 0+10x40}
      - {series: 'sixgun_sandbox_runs_total{ladder="duel", outcome="worker_failed"}', values: 0x20 2+2x19}
    alert_rule_test:
      - {alertname: SixgunWorkersFailing, eval_time: 20m, exp_alerts: []}
      - alertname: SixgunWorkersFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Workers are failing or being lost.

  - name: a submission that keeps waiting alerts, and a brief wait does not
    interval: 1m
    input_series:
      - {series: 'sixgun_waiting_submissions{ladder="stuck"}', values: 1x10}
      - {series: 'sixgun_waiting_submissions{ladder="brief"}', values: 1 1 0x8}
    alert_rule_test:
      - {alertname: SixgunSubmissionsWaiting, eval_time: 4m, exp_alerts: []}
      - alertname: SixgunSubmissionsWaiting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {ladder: stuck, severity: critical}
            exp_annotations:
              summary: Submitted bots on stuck cannot play until the operator acts.

  - name: a source of tables that raises alerts
    interval: 1m
    input_series:
      - {series: 'sixgun_source_failures_total{ladder="duel", source="tournaments"}', values: 0x5 1x5}
    alert_rule_test:
      - {alertname: SixgunSchedulingFailing, eval_time: 4m, exp_alerts: []}
      - alertname: SixgunSchedulingFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {ladder: duel, source: tournaments, severity: critical}
            exp_annotations:
              summary: Scheduling of tournaments on duel has failed.
