# The console for one Loki and one Prometheus: a plugin under the OpenShift console, and standalone anywhere else.
apiVersion: flows.netobserv.io/v1beta2
kind: FlowCollector
metadata:
  name: cluster
spec:
  namespace: netobserv
  # A standalone console has no login. Only pods of its own namespace, and of those listed here, can reach it.
  networkPolicy:
    additionalNamespaces: []
  agent:
    ebpf:
      features: [DNSTracking, FlowRTT]
  loki:
    mode: Monolithic
    monolithic:
      url: http://loki.netobserv.svc:3100/
  prometheus:
    querier:
      mode: Manual
      manual:
        url: http://prometheus.monitoring.svc:9090/
        # A standalone console has no health page without this.
        alertManager:
          url: http://alertmanager.monitoring.svc:9093/
  consolePlugin:
    portNaming:
      portNames:
        '3100': loki
