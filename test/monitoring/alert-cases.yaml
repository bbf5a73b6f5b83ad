# Cases for `promtool test rules`, against release x of the interconnect chart with one shard.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: the last replica goes, while another job is up
    interval: 1m
    input_series:
      - series: 'up{job="x-interconnect-metrics", namespace="operators", instance="a"}'
        values: 1x10 0x20
      - series: 'up{job="x-interconnect-metrics", namespace="operators", instance="b"}'
        values: 0x30
      - series: 'up{job="other"}'
        values: 1x30
    alert_rule_test:
      - { alertname: FlotillaOperatorDown, eval_time: 14m }
      - alertname: FlotillaOperatorDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: { operator: interconnect, namespace: operators, severity: critical }
            exp_annotations: { summary: 'No replica of the interconnect operator answers.' }
      - { alertname: FlotillaNoLeader, eval_time: 17m }

  - name: one Lease changes hands, and a shard's is lost
    interval: 1m
    input_series:
      - series: 'up{job="x-interconnect-metrics", namespace="operators", instance="a"}'
        values: 1x30
      - series: 'leader_election_master_status{job="x-interconnect-metrics", namespace="operators", instance="a", name="flotilla-interconnect"}'
        values: 1x5 0x25
      - series: 'leader_election_master_status{job="x-interconnect-metrics", namespace="operators", instance="b", name="flotilla-interconnect"}'
        values: 0x6 1x24
      - series: 'leader_election_master_status{job="x-interconnect-metrics", namespace="operators", instance="c", name="flotilla-interconnect-shard-a"}'
        values: 1x10 0x20
    alert_rule_test:
      - { alertname: FlotillaNoLeader, eval_time: 14m }
      - alertname: FlotillaNoLeader
        eval_time: 17m
        exp_alerts:
          - exp_labels:
              { operator: interconnect, namespace: operators, severity: critical, lease: flotilla-interconnect-shard-a }
            exp_annotations:
              { summary: 'No replica of the interconnect operator holds the Lease flotilla-interconnect-shard-a.' }

  - name: a resource stalls and is put right
    interval: 1m
    input_series:
      - series: 'flotilla_resource_not_ready{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh", state="stalled", reason="InvalidSpec"}'
        values: 1x40 stale
    alert_rule_test:
      - { alertname: FlotillaResourceStalled, eval_time: 4m }
      - alertname: FlotillaResourceStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                kind: Interconnect,
                resource_namespace: app,
                name: mesh,
                reason: InvalidSpec,
              }
            exp_annotations: { summary: 'Interconnect app/mesh is stalled (InvalidSpec).' }
      - { alertname: FlotillaResourceNotReady, eval_time: 35m }
      - { alertname: FlotillaResourceStalled, eval_time: 42m }

  - name: a resource stays not Ready for changing reasons
    interval: 1m
    input_series:
      - series: 'flotilla_resource_not_ready{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh", state="waiting", reason="SecretMissing"}'
        values: 1x14 stale
      - series: 'flotilla_resource_not_ready{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh", state="reconciling", reason="Progressing"}'
        values: _x15 1x20
    alert_rule_test:
      - { alertname: FlotillaResourceNotReady, eval_time: 29m }
      - alertname: FlotillaResourceNotReady
        eval_time: 31m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                kind: Interconnect,
                resource_namespace: app,
                name: mesh,
              }
            exp_annotations: { summary: 'Interconnect app/mesh has not been Ready for 30 minutes.' }
      - { alertname: FlotillaResourceStalled, eval_time: 31m }

  - name: a pause is forgotten
    interval: 4m
    input_series:
      - series: 'flotilla_resource_not_ready{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh", state="paused", reason="Paused"}'
        values: 1x400
    alert_rule_test:
      - { alertname: FlotillaResourcePaused, eval_time: 23h }
      - { alertname: FlotillaResourceNotReady, eval_time: 23h }
      - alertname: FlotillaResourcePaused
        eval_time: 25h
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: info,
                kind: Interconnect,
                resource_namespace: app,
                name: mesh,
              }
            exp_annotations: { summary: 'Interconnect app/mesh has been paused for a day.' }

  - name: a deletion hangs
    interval: 1m
    input_series:
      - series: 'flotilla_resource_not_ready{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh", state="terminating", reason="InUse"}'
        values: 1x40
    alert_rule_test:
      - { alertname: FlotillaResourceTerminating, eval_time: 29m }
      - alertname: FlotillaResourceTerminating
        eval_time: 31m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                kind: Interconnect,
                resource_namespace: app,
                name: mesh,
              }
            exp_annotations: { summary: 'Interconnect app/mesh has been terminating for 30 minutes.' }

  - name: errors go on, beside a burst and a stalled resource
    interval: 1m
    input_series:
      - series: 'controller_runtime_reconcile_errors_total{job="x-interconnect-metrics", namespace="operators", controller="failing"}'
        values: 0+1x40
      - series: 'controller_runtime_terminal_reconcile_errors_total{job="x-interconnect-metrics", namespace="operators", controller="failing"}'
        values: 0x40
      - series: 'controller_runtime_reconcile_errors_total{job="x-interconnect-metrics", namespace="operators", controller="burst"}'
        values: 0x10 100x30
      - series: 'controller_runtime_terminal_reconcile_errors_total{job="x-interconnect-metrics", namespace="operators", controller="burst"}'
        values: 0x40
      - series: 'controller_runtime_reconcile_errors_total{job="x-interconnect-metrics", namespace="operators", controller="stalled"}'
        values: 7+5x40
      - series: 'controller_runtime_terminal_reconcile_errors_total{job="x-interconnect-metrics", namespace="operators", controller="stalled"}'
        values: 0+5x40
    alert_rule_test:
      - { alertname: FlotillaReconcileErrors, eval_time: 14m }
      - alertname: FlotillaReconcileErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: { operator: interconnect, namespace: operators, severity: warning, controller: failing }
            exp_annotations: { summary: 'The failing controller keeps failing.' }
      - alertname: FlotillaReconcileErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: { operator: interconnect, namespace: operators, severity: warning, controller: failing }
            exp_annotations: { summary: 'The failing controller keeps failing.' }

  - name: one watch goes silent
    interval: 1m
    input_series:
      - series: 'flotilla_watch_age_seconds{job="x-interconnect-metrics", namespace="operators", kind="Secret"}'
        values: 0+60x30
      - series: 'flotilla_watch_age_seconds{job="x-interconnect-metrics", namespace="operators", kind="Route"}'
        values: 0+60x2 0+60x2 0+60x2 0+60x2 0+60x2
    alert_rule_test:
      - { alertname: FlotillaWatchStale, eval_time: 9m }
      - alertname: FlotillaWatchStale
        eval_time: 12m
        exp_alerts:
          - exp_labels: { operator: interconnect, namespace: operators, severity: warning, kind: Secret }
            exp_annotations:
              { summary: 'The interconnect operator has heard nothing of Secret objects for over 5 minutes.' }

  - name: a certificate enters its last week, and is renewed
    interval: 1m
    input_series:
      - series: 'flotilla_certificate_expiry_timestamp_seconds{job="x-interconnect-metrics", namespace="operators", resource_namespace="app", name="mesh", secret="soon"}'
        values: 605400x40 9000000x10
      - series: 'flotilla_certificate_expiry_timestamp_seconds{job="x-interconnect-metrics", namespace="operators", resource_namespace="app", name="mesh", secret="later"}'
        values: 9000000x50
    alert_rule_test:
      - { alertname: FlotillaCertificateExpiring, eval_time: 20m }
      - alertname: FlotillaCertificateExpiring
        eval_time: 30m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                resource_namespace: app,
                name: mesh,
                secret: soon,
              }
            exp_annotations: { summary: 'The certificate in app/soon has less than 7 days left.' }
      - { alertname: FlotillaCertificateExpiring, eval_time: 45m }

  - name: two meshes split, while a third restarts a router and edge routers know none
    interval: 1m
    input_series:
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="halved", router_role="interior", pod="a"}'
        values: 1x9 0x20
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="halved", router_role="interior", pod="b"}'
        values: 1x9 0x20
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="linked", router_role="interior", pod="a"}'
        values: 4x9 3x20
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="linked", router_role="interior", pod="b"}'
        values: 4x9 1x20
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="rolling", router_role="interior", pod="a"}'
        values: 1x9 0x2 1x17
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="rolling", router_role="interior", pod="b"}'
        values: 1x30
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="edge", router_role="edge", pod="a"}'
        values: 0x30
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="edge", router_role="edge", pod="b"}'
        values: 0x30
      - series: 'qdr_routers_total{resource_namespace="app", interconnect="single", router_role="interior", pod="a"}'
        values: 0x30
    alert_rule_test:
      - { alertname: FlotillaMeshSplit, eval_time: 14m }
      - alertname: FlotillaMeshSplit
        eval_time: 16m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: critical,
                resource_namespace: app,
                interconnect: halved,
              }
            exp_annotations: { summary: 'Some routers of the mesh app/halved do not know each other.' }
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: critical,
                resource_namespace: app,
                interconnect: linked,
              }
            exp_annotations: { summary: 'Some routers of the mesh app/linked do not know each other.' }

  - name: one mesh holds messages, one drops them, and one catches up
    interval: 1m
    input_series:
      - series: 'qdr_deliveries_stuck_total{resource_namespace="app", interconnect="stuck", router_role="interior", pod="a"}'
        values: 0x4 7x25
      - series: 'qdr_dropped_presettled_deliveries_total{resource_namespace="app", interconnect="dropping", router_role="interior", pod="a"}'
        values: 0x4 10+10x25
      - series: 'qdr_deliveries_stuck_total{resource_namespace="app", interconnect="busy", router_role="interior", pod="a"}'
        values: 0x4 7x3 0x21
      - series: 'qdr_dropped_presettled_deliveries_total{resource_namespace="app", interconnect="busy", router_role="interior", pod="a"}'
        values: 0x4 50x25
    alert_rule_test:
      - { alertname: FlotillaMeshMessagesUndelivered, eval_time: 14m }
      - alertname: FlotillaMeshMessagesUndelivered
        eval_time: 17m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                resource_namespace: app,
                interconnect: stuck,
              }
            exp_annotations: { summary: 'Messages are stuck or being dropped in the mesh app/stuck.' }
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                resource_namespace: app,
                interconnect: dropping,
              }
            exp_annotations: { summary: 'Messages are stuck or being dropped in the mesh app/dropping.' }

  - name: a change waits for approval, and gets it
    interval: 1m
    input_series:
      - series: 'flotilla_approval_needed{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh"}'
        values: 1x10 stale
    alert_rule_test:
      - { alertname: FlotillaApprovalNeeded, eval_time: 4m }
      - alertname: FlotillaApprovalNeeded
        eval_time: 6m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                kind: Interconnect,
                resource_namespace: app,
                name: mesh,
              }
            exp_annotations: { summary: 'A change to Interconnect app/mesh waits for approval.' }
      - { alertname: FlotillaApprovalNeeded, eval_time: 12m }

  - name: a rollout halts, which explains the pending updates
    interval: 1m
    input_series:
      - series: 'flotilla_rollout_halted{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh"}'
        values: 1x90 stale
      - series: 'flotilla_updates_pending{job="x-interconnect-metrics", namespace="operators", controller="interconnect"}'
        values: 7x90 0x10
    alert_rule_test:
      - { alertname: FlotillaRolloutHalted, eval_time: 4m }
      - alertname: FlotillaRolloutHalted
        eval_time: 6m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                kind: Interconnect,
                resource_namespace: app,
                name: mesh,
              }
            exp_annotations:
              { summary: 'Interconnect app/mesh is unhealthy after an update, so the others are not being updated.' }
      - { alertname: FlotillaUpdatesPending, eval_time: 80m }
      - { alertname: FlotillaRolloutHalted, eval_time: 92m }

  - name: a long rollout makes progress, and then stops
    interval: 1m
    input_series:
      - series: 'flotilla_updates_pending{job="x-interconnect-metrics", namespace="operators", controller="interconnect"}'
        values: 300-1x120 180x120
      - series: 'flotilla_updates_pending{job="x-interconnect-metrics", namespace="operators", controller="idle"}'
        values: 0x240
    alert_rule_test:
      - { alertname: FlotillaUpdatesPending, eval_time: 200m }
      - alertname: FlotillaUpdatesPending
        eval_time: 215m
        exp_alerts:
          - exp_labels: { operator: interconnect, namespace: operators, severity: warning, controller: interconnect }
            exp_annotations:
              { summary: 'The staged restarts of the interconnect controller have made no progress for an hour.' }

  - name: one restart waits for weeks, and another for its weekly window
    interval: 1m
    input_series:
      - series: 'flotilla_restart_pending_since_timestamp_seconds{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh"}'
        values: -1206000x180 stale
      - series: 'flotilla_restart_pending_since_timestamp_seconds{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="weekly"}'
        values: -518400x200
      - series: 'flotilla_updates_pending{job="x-interconnect-metrics", namespace="operators", controller="interconnect"}'
        values: 0x200
    alert_rule_test:
      - { alertname: FlotillaRestartOverdue, eval_time: 110m }
      - alertname: FlotillaRestartOverdue
        eval_time: 130m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: warning,
                kind: Interconnect,
                resource_namespace: app,
                name: mesh,
              }
            exp_annotations: { summary: 'A restart of Interconnect app/mesh has waited for over two weeks.' }
      - { alertname: FlotillaUpdatesPending, eval_time: 130m }
      - { alertname: FlotillaRestartOverdue, eval_time: 190m }

  - name: no pod is up for minutes, under changing reasons, while another mesh only restarts
    interval: 1m
    input_series:
      - series: 'flotilla_workload_down{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh", reason="RollingOut"}'
        values: 1 stale 1 stale
      - series: 'flotilla_workload_down{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="mesh", reason="UnhealthyPods"}'
        values: _ 1 stale 1x7 stale
      - series: 'flotilla_workload_down{job="x-interconnect-metrics", namespace="operators", kind="Interconnect", resource_namespace="app", name="restarting", reason="RollingOut"}'
        values: 1x2 stale _ 1x2 stale
    alert_rule_test:
      - { alertname: FlotillaWorkloadDown, eval_time: 3m }
      - alertname: FlotillaWorkloadDown
        eval_time: 5m
        exp_alerts: &down
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: critical,
                kind: Interconnect,
                resource_namespace: app,
                name: mesh,
                reason: UnhealthyPods,
              }
            exp_annotations: { summary: 'No pod of Interconnect app/mesh is up (UnhealthyPods).' }
      - { alertname: FlotillaWorkloadDown, eval_time: 7m, exp_alerts: *down }
      - { alertname: FlotillaWorkloadDown, eval_time: 11m }

  - name: certificates expire after 10 minutes, but for one that is renewed
    interval: 1m
    input_series:
      - series: 'flotilla_certificate_expiry_timestamp_seconds{job="x-interconnect-metrics", namespace="operators", resource_namespace="app", name="paused", secret="paused-tls"}'
        values: 600x15 9000000x5
      - series: 'flotilla_resource_not_ready{job="x-interconnect-metrics", namespace="operators", pod="a", kind="Interconnect", resource_namespace="app", name="paused", state="paused", reason="Paused"}'
        values: 1x15 stale
      - series: 'flotilla_resource_not_ready{job="x-interconnect-metrics", namespace="operators", pod="b", kind="Interconnect", resource_namespace="app", name="paused", state="paused", reason="Paused"}'
        values: 1x15 stale
      - series: 'flotilla_certificate_expiry_timestamp_seconds{job="x-interconnect-metrics", namespace="operators", resource_namespace="app", name="unexplained", secret="unexplained-tls"}'
        values: 600x15 9000000x5
      - series: 'flotilla_certificate_expiry_timestamp_seconds{job="x-interconnect-metrics", namespace="operators", resource_namespace="app", name="renewed", secret="renewed-tls"}'
        values: 600x10 9000000x10
    alert_rule_test:
      - { alertname: FlotillaCertificateExpired, eval_time: 10m }
      - alertname: FlotillaCertificateExpired
        eval_time: 12m
        exp_alerts:
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: critical,
                resource_namespace: app,
                name: paused,
                secret: paused-tls,
                reason: Paused,
              }
            exp_annotations: { summary: 'The certificate in app/paused-tls, which paused uses, has expired (Paused).' }
          - exp_labels:
              {
                operator: interconnect,
                namespace: operators,
                severity: critical,
                resource_namespace: app,
                name: unexplained,
                secret: unexplained-tls,
                reason: CertificateExpired,
              }
            exp_annotations:
              {
                summary: 'The certificate in app/unexplained-tls, which unexplained uses, has expired (CertificateExpired).',
              }
      - { alertname: FlotillaCertificateExpired, eval_time: 17m }
