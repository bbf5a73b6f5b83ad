import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Secret } from '@flotilla/kube-client/kinds';
import type { ProxiedRequest } from '../../harness/fault-proxy.ts';
import { eventually } from '../../harness/index.ts';
import { isStoring, TENANT } from '../environment.ts';
import { conditionOf } from '../history.ts';
import { begin, upTo, type FaultClass, type Trial } from '../reference.ts';
import { differences } from '../state.ts';

/** More than the operator has workers. */
const HANGING = 40;
const QUEUED = 300;
const SLOW_WRITE_MS = 1000;
/** Secrets of 1 MB, which together pass the chart's heap limit. */
const LARGE = upTo(50).map((nth) => `large-${nth}`);

const isTenantWrite = (request: ProxiedRequest): boolean => isStoring(request) && request.namespace === TENANT;

/** While the owner of another namespace does what Kubernetes lets it, an edit of our resource is carried out. */
export const hostileTenants: FaultClass = (env, reference) => {
  if (!env.api.namespaced) return [];
  const { first, second, metadata } = env.subject;
  const tenant = env.cluster.in(TENANT);
  const create = async (manifests: readonly object[]): Promise<void> => {
    await tenant.createNamespace();
    await Promise.all(manifests.map((manifest) => tenant.apply(manifest)));
  };
  const resources = (count: number): object[] => upTo(count).map((nth) => env.manifest(first, { name: `r-${nth}` }));
  /** The operator's queue is never empty here, so this does not wait for that. */
  const editIsCarriedOut = async (): Promise<void> => {
    await env.apply(second);
    await env.until(async () => {
      assert.ok(env.operator.running, 'the operator exited');
      const found = differences(reference.second, await env.state());
      assert.ok(found.length === 0, `an edit in another namespace was held up:\n${found.join('\n')}`);
    });
  };
  const trial = (name: string, act: () => Promise<void>): Trial => ({
    name,
    async run() {
      await begin(env, reference);
      await act();
    },
  });

  // This trial is costly, and the limits are the runtime's, so it runs only where a spec can name any number of Secrets.
  const spec = env.subject.reading?.(LARGE);
  const largeObjects = (readingAll: object): Trial =>
    trial('it names large Secrets that carry our labels', async () => {
      const data = { 'tls.crt': randomBytes(750_000).toString('base64') };
      const labels = Object.fromEntries(
        reference.children.flatMap((child) => Object.entries(child.metadata.labels ?? {})),
      );
      try {
        await create(LARGE.map((name) => Secret.of({ metadata: { name, labels }, data })));
        await create([env.manifest(readingAll)]);
        // Only the others are promised speed.
        await eventually(() => tenant.condition(env.api, metadata.name), { timeoutMs: 180_000 });
        await env.operator.restart();
        await editIsCarriedOut();
      } finally {
        await Promise.all(LARGE.map((name) => tenant.delete(Secret, name)));
      }
    });

  return [
    trial('its writes hang', async () => {
      const rule = env.proxy.inject(isTenantWrite, { type: 'hang' });
      await create(resources(HANGING));
      await env.until(() => rule.hits > 0);
      await editIsCarriedOut();
    }),
    trial('it queues hundreds of resources', async () => {
      env.proxy.inject(isTenantWrite, { type: 'wait', until: () => sleep(SLOW_WRITE_MS) });
      await create(resources(QUEUED));
      await editIsCarriedOut();
      const waiting = (await tenant.list(env.api)).filter((resource) => !conditionOf(resource, 'Ready'));
      assert.ok(waiting.length > 0, "an edit in another namespace waited for the tenant's whole queue");
    }),
    ...(spec ? [largeObjects(spec)] : []),
  ];
};
