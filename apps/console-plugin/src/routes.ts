// From 1.11.5 the standalone console can pass on any Prometheus query, and show the FlowCollector, with its own token.
// A new console does, as NetObserv's. One that has run without those routes gains them only when it is asked to.
import type { Child, Labels, Obj } from '@flotilla/runtime';
import type { FlowCollector } from './api.ts';
import { isAdopted } from './ownership.ts';
import { isStandalone, type StoredConsole } from './stored.ts';

/** On the FlowCollector it decides. On the Deployment and the ConfigMap it shows a console that began with the routes. */
export const ROUTES = 'flotilla.io/standalone-routes';
const OPEN = 'open';

export interface Routes {
  readonly areOpen: boolean;
  /** For the Deployment and the ConfigMap. */
  readonly annotations?: Labels;
}

export function routesOf(collector: FlowCollector, stored: readonly StoredConsole[]): Routes {
  const byDefault = !ranWithout(stored);
  const choice = noteOn(collector);
  return {
    areOpen: choice === undefined ? byDefault : choice === OPEN,
    annotations: byDefault ? { [ROUTES]: OPEN } : undefined,
  };
}

/** On the FlowCollector it outlasts the children, and a backup keeps it. Beside NetObserv, its console gets none. */
export function noteRoutes(collector: FlowCollector, own: StoredConsole): Child[] {
  const merge = { metadata: { annotations: { [ROUTES]: 'closed' } } };
  return noteOn(collector) === undefined && ranWithout([own]) ? [{ patch: collector, merge }] : [];
}

function ranWithout(stored: readonly StoredConsole[]): boolean {
  const former = stored.find(({ deployment, config }) => deployment ?? config);
  return former !== undefined && isStandalone(former) && !hasRoutes(former);
}

/** Our own file also has the mode for Alertmanager's address, or by a choice that can be taken back. */
function hasRoutes({ deployment, config, hasStandaloneMode = false }: StoredConsole): boolean {
  const isOriginals = config !== undefined && !isAdopted(config);
  return [deployment, config].some((object) => noteOn(object) === OPEN) || (isOriginals && hasStandaloneMode);
}

function noteOn(object: Obj | undefined): string | undefined {
  return object?.metadata.annotations?.[ROUTES];
}
