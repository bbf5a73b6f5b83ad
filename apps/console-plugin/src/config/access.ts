// Whom the backend lets in, which routes it serves, and with whose token it calls Kubernetes.
import { SERVING_CERT_DIRECTORY } from '../names.ts';
import { has } from '../release.ts';
import type { Site } from '../site.ts';
import { demandsLogin } from '../stored.ts';
import type { Overrides } from './overrides.ts';
import type { Section } from './tls.ts';

type Sources = Readonly<Record<'loki' | 'prometheus', Section['settings']>>;

/** Kubernetes mounts it, along with the CA that the backend needs for the same calls. */
const POD_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

interface Access {
  readonly settings: object;
  /** The given ones, with the meaning that they have always had. */
  readonly overrides: Overrides;
  /** Whether the backend reads the FlowCollector with its own account. */
  readonly readsCollector: boolean;
}

export function accessOf(site: Site, sources: Sources, given: Overrides): Access {
  const { port } = site.spec.consolePlugin.advanced;
  const hasModes = has(site.release, 'consoleMode');
  if (!site.standalone) {
    const files = { certPath: `${SERVING_CERT_DIRECTORY}/tls.crt`, keyPath: `${SERVING_CERT_DIRECTORY}/tls.key` };
    const settings = { consoleMode: hasModes ? 'OpenShiftPlugin' : undefined, server: { port, ...files } };
    return { settings, overrides: given, readsCollector: false };
  }

  // Unless it is told otherwise, the backend lets any web site read its answers, as through a port forward.
  const server = { port, authCheck: 'none', corsOrigin: site.restricted ? '' : undefined };
  if (!hasModes || !hasHealthPage(site)) return { settings: { server }, overrides: given, readsCollector: false };

  const overrides = withLoginKept(given, sources);
  // With a login, each request brings a user's token, and the backend forwards that by default.
  const readsCollector = site.routes?.areOpen === true && !demandsLogin(overrides.server?.authCheck);
  const tokenPath = sources.prometheus.tokenPath ?? POD_TOKEN;
  const kubernetes = readsCollector ? { forwardUserToken: false, tokenPath } : undefined;
  return { settings: { consoleMode: 'Standalone', server, kubernetes }, overrides, readsCollector };
}

/** The page needs the route for any PromQL query. Alertmanager's address has always opened that, and the mode now does. */
export function hasHealthPage({ spec, release, routes }: Site): boolean {
  const { mode, manual } = spec.prometheus.querier;
  const hasAlertmanager = mode === 'Manual' && Boolean(manual.alertManager.url);
  return hasAlertmanager || (has(release, 'consoleMode') && routes?.areOpen === true);
}

/** In the mode `Standalone` the backend's default, `auto`, means no login. So it is resolved as in any other mode. */
function withLoginKept(overrides: Overrides, sources: Sources): Overrides {
  const { server } = overrides;
  if (server?.authCheck !== 'auto' && server?.authCheck !== null) return overrides;
  const forwards = Object.entries(sources)
    .map(([name, settings]) => ({ ...settings, ...overrides[name] }))
    .every(({ url, devUrl, forwardUserToken }) => !(url || devUrl) || forwardUserToken === true);
  return { ...overrides, server: { ...server, authCheck: forwards ? 'authenticated' : 'admin' } };
}
