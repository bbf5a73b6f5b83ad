# Needs the LokiStack logging/flows. The CA of its gateway is copied into netobserv, and kept up to date.
apiVersion: flows.netobserv.io/v1beta2
kind: FlowCollector
metadata:
  name: cluster
spec:
  loki:
    mode: LokiStack
    lokiStack:
      name: flows
      namespace: logging
  consolePlugin:
    autoscaler:
      status: Enabled
      minReplicas: 2
      maxReplicas: 5
      metrics:
        - type: Resource
          resource:
            name: cpu
            target: { type: Utilization, averageUtilization: 60 }
