import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '@flotilla/clock';
import { EventRecorder } from '@flotilla/events';
import { heapLimit, limitsFor } from '@flotilla/informers';
import { connect, loadConfig } from '@flotilla/kube-client';
import { measureLeader, measureProcess, measureRequests, Metrics } from '@flotilla/metrics';
import { Registry } from 'prom-client';
import { LeaderElection } from './leader-election.ts';
import type { Operator } from '../authoring/operator.ts';
import { buildDigest } from './build-digest.ts';
import { serveEndpoints } from './endpoints.ts';
import { Manager } from '../loop/manager/manager.ts';
import { Telemetry } from '../loop/manager/telemetry.ts';
import { createLogger } from './logger.ts';
import { loopSettings } from './loop-settings.ts';
import { onceEach } from './once-each.ts';
import { warnOfOtherReleases } from './other-releases.ts';
import { yieldToHelm } from './yield-to-helm.ts';
import { checkFlags } from '../flags/flags.ts';
import { runFlags } from '../flags/settings.ts';

/** Under the 30 s that a pod gets by default, with time left to release the Lease. */
const DRAIN_MS = 20_000;
/** Under half the renew deadline, so that one lost request does not cost the Lease. */
const LEASE_REQUEST_MS = 4000;

/** Runs the operator until a signal comes or the Lease is lost. Resolves to the exit code. */
export async function serve(operator: Operator, given: Record<string, unknown>): Promise<number> {
  const flags = checkFlags(operator.flags, given);
  const settings = checkFlags(runFlags, given);
  const { version } = operator;
  const fieldManager = `flotilla-${operator.name}`;
  const log = createLogger(settings.logLevel);
  const stop = stopOnSignals();
  const stopping = stop.signal;
  const registry = new Registry();
  const metrics = new Metrics(registry);
  const config = await loadConfig(settings);
  const warnOnce = onceEach((message) => log.warn(message));
  const connection = {
    fieldManager,
    userAgent: `${fieldManager}/${version}`,
    onRequest: measureRequests(metrics),
    onWarning: (text: string): void => warnOnce(`The API server warns: ${text}`),
  };

  const lease = settings.leaderElectId ?? fieldManager;
  const election = settings.leaderElect
    ? new LeaderElection({
        client: connect(config, { ...connection, timeoutMs: LEASE_REQUEST_MS }),
        name: lease,
        namespace: process.env.POD_NAMESPACE ?? config.namespace,
        onError: (error) => log.warn({ lease }, `Leader election: ${error.message}`),
      })
    : undefined;
  const fence = (): void => election?.assertLeading();
  const client = connect(config, { ...connection, beforeWrite: fence });
  const events = new EventRecorder({
    client,
    controller: `flotilla.io/${fieldManager}`,
    instance: hostname(),
    onError: (error) => log.debug(`An event was dropped: ${error.message}`),
  });
  const telemetry = new Telemetry({ registry, log, events, warnOnce });
  const [heap, { memoryShare = 0 }] = [heapLimit(), operator];
  const manager = new Manager({
    client,
    clock: systemClock,
    fieldManager,
    controllers: operator.controllers(flags, { registry, memory: heap * memoryShare }),
    limits: limitsFor(heap, memoryShare),
    listener: telemetry,
    schemaOf: (kind) => client.schemaOf(kind),
    fence,
    ...loopSettings(settings, flags, buildDigest(process.argv[1]), version),
  });
  telemetry.measureCache(manager.dependencies.cache);

  let leading = false;
  measureProcess(metrics, operator.name, version);
  measureLeader(metrics, lease, () => leading);
  await serveEndpoints(settings, registry, () => manager.synced);
  log.info({ version }, `Starting ${fieldManager}`);
  const { watchNamespaces } = settings;
  const lookout = { client, operator: operator.name, watchNamespaces, log, signal: stopping };
  if (!(await yieldToHelm(lookout, () => stop.abort()))) return 0;
  // The Lease goes first: with many namespaces, the API server could queue its request behind our own lists.
  const listed = Promise.resolve(election?.attempted).then(() => manager.start());
  void listed.then(() => warnOfOtherReleases(lookout));

  leading = election ? await election.acquire(stopping) : true;
  if (!leading) return 0;
  if (election) log.info({ lease }, 'Became the leader');
  // A reconcile opens the children's watches, which would keep only the names of children whose resource is not in yet.
  void listed.then(() => {
    if (!stopping.aborted) manager.reconcile();
  });

  const stopped = stopping.aborted ? Promise.resolve() : once(stopping, 'abort');
  if (await Promise.race([stopped.then(() => false), ...(election ? [election.lost.then(() => true)] : [])])) {
    log.error({ lease }, 'Lost the Lease');
    manager.stop();
    return 1;
  }
  log.info('Stopping');
  const draining = manager.drain().then(() => events.flush());
  const drained = await Promise.race([draining.then(() => true), sleep(DRAIN_MS, false)]);
  manager.stop();
  // With a write still on its way, the Lease is left to expire.
  if (drained) await election?.release();
  return 0;
}

function stopOnSignals(): AbortController {
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());
  return stop;
}
