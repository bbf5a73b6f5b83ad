import { create, defineController, own, patch, read, type Controller, type Use } from '@flotilla/runtime';
import { ClusterVersion, ConfigMap, Deployment, Namespace, NetworkPolicy, Secret } from '@flotilla/runtime/kinds';
import { claims } from './adoption.ts';
import { FlowCollector } from './api.ts';
import { FilledKeys } from './certificates.ts';
import { PipelineLayout } from './config/layout.ts';
import { RULE_LABELS } from './config/user-rules.ts';
import { CertificateEnds, expiries, NamedFiles } from './expiries.ts';
import type { Flags } from './flags.ts';
import { Console, ConsolePlugin, ConsolePod, LokiStack, PrometheusRule } from './kinds.ts';
import { IN_PLACE, NETOBSERV_POLICY, PLUGIN, TOKEN_REVIEW_ROLE, ORIGINAL_MANAGER } from './names.ts';
import { fixedChildren, isLeftToNetObserv, isReleased } from './ownership.ts';
import { plan } from './plan.ts';
import { reportBeside, reportInPlace } from './report.ts';
import { ConfigSummary } from './stored.ts';

export function consoleController(flags: Flags): Controller {
  return defineController({
    for: FlowCollector,
    uses: [
      ...fixedChildren(flags)
        .filter(({ kind }) => kind !== ConfigMap)
        .map(({ kind, name, optional }) => own(kind, { only: { name }, optional })),
      // Certificates and their copies may have any name, so each is watched by itself.
      own(ConfigMap, { onDemand: true }),
      ...secrets(flags),
      ...[
        ConfigSummary,
        PipelineLayout,
        NamedFiles,
        ...Object.values(FilledKeys),
        ...Object.values(CertificateEnds),
      ].map((view) => read(view)),
      // Never pruned, since beside NetObserv it changes hands: the plan says when it is to go.
      create(ConsolePlugin, { only: { name: PLUGIN }, optional: true }),
      create(Namespace, { onDemand: true }),
      patch(Console, { only: { name: 'cluster' }, optional: true }),
      read(ClusterVersion, { only: { name: 'version' }, optional: true }),
      read(PrometheusRule, { only: { labels: RULE_LABELS }, optional: true }),
      read(LokiStack, { onDemand: true, optional: true }),
      read(ConsolePod, { onDemand: true }),
      // What NetObserv has made: its console for the image, or the policy that covers the pods which we take over.
      flags.besideNetobserv
        ? read(Deployment, { only: { name: IN_PLACE.app } })
        : read(NetworkPolicy, { only: { name: NETOBSERV_POLICY } }),
    ],
    rules: [
      {
        apiGroups: ['rbac.authorization.k8s.io'],
        resources: ['clusterroles'],
        resourceNames: [TOKEN_REVIEW_ROLE],
        verbs: ['bind'],
      },
      {
        apiGroups: ['console.openshift.io'],
        resources: ['consoleplugins'],
        resourceNames: [PLUGIN],
        verbs: ['delete'],
      },
    ],
    inherit: { managers: [ORIGINAL_MANAGER], claims: (object, collector) => claims(object, collector, flags) },
    disowns: (object) => isReleased(object) || isLeftToNetObserv(object, flags),
    plan: (collector, context) => plan(collector, flags, context),
    certificates: (collector, context) => expiries(collector, flags, context),
    report: flags.besideNetobserv ? reportBeside : reportInPlace,
  });
}

function secrets({ certificateNamespaces }: Flags): Use[] {
  if (certificateNamespaces.length === 0) return [own(Secret, { onDemand: true })];
  return certificateNamespaces.map((namespace) => own(Secret, { onDemand: true, only: { namespace } }));
}
