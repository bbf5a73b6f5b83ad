// The standalone console has no login, so a NetworkPolicy decides who can read its flows.
import { invalid, schemas, type Child, type Context, type Labels, type Problem } from '@flotilla/runtime';
import { NetworkPolicy } from '@flotilla/runtime/kinds';
import type { Spec } from './api.ts';
import { ConsolePod } from './kinds.ts';
import { CONFIG_DIGEST, IN_PLACE, METRICS_PORT, NETOBSERV_POLICY, type Names } from './names.ts';
import type { Site } from './site.ts';
import { isStandalone, servesTls, type StoredConsole } from './stored.ts';
import { someOf } from './text.ts';

/** On the Deployment and the ConfigMap once nothing is left to approve, so that a deleted policy is back at once. */
const ACCESS = 'flotilla.io/access';
export const RESTRICTED: Labels = { [ACCESS]: 'restricted' };

/** As NetObserv's own policy does, it admits the console's namespace and those that the spec adds. */
export function networkPolicy({ spec, names, namespace }: Site, context: Context): NetworkPolicy {
  const others = [...new Set(spec.networkPolicy.additionalNamespaces)].sort().map((name) => ({
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
  }));
  // Nothing says where Prometheus runs, and this port serves no flows. But policies add up, and NetObserv's has chosen.
  const metrics = hasNetObservPolicy(names, namespace, context)
    ? []
    : [{ ports: [{ protocol: 'TCP', port: METRICS_PORT }] }];
  return NetworkPolicy.of({
    metadata: { name: names.app, namespace, labels: { app: names.app } },
    spec: {
      podSelector: { matchLabels: { app: names.app } },
      policyTypes: ['Ingress'],
      ingress: [{ from: [{ podSelector: {} }, ...others] }, ...metrics],
    },
  });
}

export function policyRefusals({ spec, standalone }: Site): Problem[] {
  const { enable, additionalNamespaces } = spec.networkPolicy;
  return (standalone && enable ? additionalNamespaces : []).flatMap((name, index) =>
    schemas.dnsLabel.safeParse(name).success
      ? []
      : [invalid(`spec.networkPolicy.additionalNamespaces[${index}]`, 'must be the name of a namespace')],
  );
}

/** False while the policy would cut off the clients of a console that has run without one, and nobody has approved. */
export function mayRestrict({ spec, names, namespace }: Site, stored: StoredConsole, context: Context): boolean {
  const { deployment, config } = stored;
  const isOpen =
    isStandalone(stored) &&
    ![deployment, config].some((object) => object?.metadata.annotations?.[ACCESS]) &&
    !hasPolicy(names.app, namespace, context) &&
    // Policies add up, so ours closes nothing where NetObserv's selects the pods.
    !hasNetObservPolicy(names, namespace, context);
  if (!isOpen || !spec.networkPolicy.enable) return true;
  const admitted = someOf([...new Set([namespace, ...spec.networkPolicy.additionalNamespaces])]);
  return context.approve({
    id: `open access to ${namespace}/${names.app}`,
    loses:
      `A NetworkPolicy would close port ${spec.consolePlugin.advanced.port} of the standalone console to all but pods in ${admitted}, ` +
      'and other web sites could no longer call its API from a browser. ' +
      'To keep an Ingress or another client, list its namespace in spec.networkPolicy.additionalNamespaces. ' +
      'To keep a web site, name it in configOverrides as server.corsOrigin. ' +
      'Policies add up, so if a stricter one of your own guards the console, set spec.networkPolicy.enable: false',
  });
}

/** When the standalone console is turned off or becomes the plugin, its policy outlasts its pods. */
export function lingeringPolicy(spec: Spec, names: Names, { deployment }: StoredConsole, context: Context): Child[] {
  const { namespace } = spec;
  if (!spec.networkPolicy.enable || !hasPolicy(names.app, namespace, context)) return [];
  const current = deployment?.spec?.template.metadata?.annotations?.[CONFIG_DIGEST];
  const isNeeded =
    (deployment !== undefined && !servesTls(deployment)) ||
    context
      .list(ConsolePod, { namespace, labels: { app: names.app } })
      .filter(({ status }) => status?.phase !== 'Failed' && status?.phase !== 'Succeeded')
      .some(({ metadata }) => current === undefined || metadata.annotations?.[CONFIG_DIGEST] !== current);
  return isNeeded ? [{ keep: NetworkPolicy, name: names.app, namespace }] : [];
}

/** Beside NetObserv, our pods lack the label that it selects. */
function hasNetObservPolicy(names: Names, namespace: string, context: Context): boolean {
  return names === IN_PLACE && hasPolicy(NETOBSERV_POLICY, namespace, context);
}

function hasPolicy(name: string, namespace: string, context: Context): boolean {
  const policy = context.peek(NetworkPolicy, name, namespace);
  return policy !== undefined && context.owns(policy);
}
