// A change of how the routers link to each other, under which new routers could not link to old ones. Each dials the
// port and profile of its own first inter-router listener.
import { rollout, someOf, type Context, type PlannedEvent } from '@flotilla/runtime';
import { accessRefusals } from './access-findings.ts';
import type { Status } from './api.ts';
import { clashes } from './clashes.ts';
import type * as written from './entities.ts';
import { openings } from './hardening.ts';
import { connections, listenersOf, mechanismsOf, meshListener, profileOf, type Mesh } from './mesh.ts';
import { peersOf } from './peers.ts';
import { hasRouterLogin, routerLoginEnv } from './router-login.ts';
import { configOf, configText } from './running-config.ts';
import { summaryOf } from './secrets.ts';
import { caFile, certificateFolder } from './volumes.ts';
import { isReplicated, isUp, routerOf, storedWorkload, storedWorkloads, type Workload } from './workload.ts';

/** The workload, if several interior routers are to be rolled by it. Another kind replaces it with an event of its own. */
export function linkedWorkload(mesh: Mesh, context: Context): Workload | undefined {
  const stored = storedWorkload(mesh, context);
  if (mesh.role === 'edge' || !stored || !isUp(stored) || storedWorkloads(mesh, context).length > 1) return undefined;
  return !isReplicated(stored) || (stored.spec?.replicas ?? 1) > 1 ? stored : undefined;
}

function dialledBy(workload: Workload | undefined, context: Context): readonly written.Listener[] {
  if (!workload) return [];
  return context.memo(
    `dialled by ${configText(workload) ?? ''}`,
    () => configOf([workload])?.interRouterListeners ?? [],
  );
}

const admitSame = (a: written.Listener, b: written.Listener): boolean =>
  a.port === b.port &&
  a.sslProfile === b.sslProfile &&
  (a.authenticatePeer ?? false) === (b.authenticatePeer ?? false) &&
  mechanismsOf(a).join() === mechanismsOf(b).join();

/**
 * A new port takes two rolls. In the first, the routers open it, and still dial the old one. Only when all have it open
 * does the second make them dial it, and close the old one.
 */
export function withFormerLink(mesh: Mesh, context: Context): Mesh {
  const [stored, wanted] = [linkedWorkload(mesh, context), meshListener(mesh)];
  const running = dialledBy(stored, context);
  const [former] = running;
  if (!stored || !wanted || !former || former.port === wanted.port) return mesh;
  if (running.some((one) => admitSame(one, wanted)) && rollout(stored).length === 0) return mesh;

  const listed = mesh.listeners.find((one) => one.link === 'inter-router' && admitSame(one, former));
  const [kept] = listenersOf(
    { ...mesh.spec, hardened: false, interRouterListeners: [{ ...former, name: undefined }] },
    NONE,
  ).filter(({ link }) => link === 'inter-router');
  const first = listed ?? kept;
  if (!first) return mesh;
  const clients = mesh.listeners.filter(({ link }) => link === 'client');
  const listeners = [...clients, first, ...mesh.listeners.filter((one) => one.link !== 'client' && one !== first)];
  const both = { ...mesh, ...connections(mesh.name, mesh.spec, listeners, mesh.connectors) };
  // A port that `hardened` or `access` rules out closes at once.
  const faults = [...clashes(both), ...accessRefusals(both), ...(mesh.hardened ? openings(both) : [])];
  return faults.length === 0 && keepsIdentity(both, stored) ? both : mesh;
}

const NONE = { client: [], 'inter-router': [], edge: [] };

/** Whether the routers would still have the CA or the login with which the stored ones link. */
function keepsIdentity(mesh: Mesh, stored: Workload): boolean {
  const listener = meshListener(mesh);
  if (listener?.sslProfile === undefined) {
    const env = [...routerLoginEnv(mesh), ...(mesh.spec.deploymentPlan.env ?? [])];
    return !listener?.authenticatePeer || hasRouterLogin(env) === hasRouterLogin(routerOf(stored)?.env);
  }
  const profile = profileOf(mesh, listener);
  const ca = profile && caFile(profile);
  return (
    ca !== undefined &&
    profile !== undefined &&
    (configText(stored) ?? '').includes(`${certificateFolder(profile, ca.secret)}/`)
  );
}

interface Notice {
  readonly events: readonly PlannedEvent[];
  readonly linkCas: Status['linkCas'];
}

/** Announces what `withFormerLink`, and the built-in CA's change in steps, could not bridge. */
export function linkChangeNotice(mesh: Mesh, last: Status | undefined, context: Context): Notice {
  const [stored, wanted] = [linkedWorkload(mesh, context), meshListener(mesh)];
  const profile = wanted && profileOf(mesh, wanted);
  const ca = profile && caFile(profile);
  const linkCas = ca && (summaryOf(ca.secret, context)?.cas[ca.key] ?? last?.linkCas);
  const running = dialledBy(stored, context);
  if (!wanted || running.length === 0) return { events: [], linkCas };

  const announce = (cause: string): Notice => {
    const message = `Old and new routers cannot link during this restart, since ${cause}. Expect an outage between the two halves until it ends`;
    return { events: [{ type: 'Warning', reason: 'Outage', message }], linkCas };
  };
  if (!running.some((one) => admitSame(one, wanted)))
    return announce(`port ${wanted.port} is not open to them in the same way`);
  const sharesNoCa = linkCas !== undefined && last?.linkCas?.every((one) => !linkCas.includes(one)) === true;
  return running[0]?.port === wanted.port && sharesNoCa ? announce('their CA changes') : { events: [], linkCas };
}

/** A peer has only a copy of its Secret, so no order of steps here can keep it linked through a change of its CA. */
export function peerOutages(mesh: Mesh, context: Context): PlannedEvent[] {
  const affected = peersOf(mesh).filter(({ secret, signer = '' }) => {
    const trusted = summaryOf(secret, context)?.cas['ca.crt'];
    const [key] = summaryOf(signer, context)?.cas['tls.crt'] ?? [];
    const isMadeAnew = mesh.profiles.some(({ caCert, generateCaCert }) => generateCaCert && caCert === signer);
    return trusted !== undefined && (key === undefined ? isMadeAnew : !trusted.includes(key));
  });
  if (affected.length === 0) return [];
  const message = `The CA of ${someOf(affected.map(({ secret }) => secret))} changes. Expect an outage for each such peer, until it has its new Secret and this mesh has restarted`;
  return [{ type: 'Warning', reason: 'Outage', message }];
}
