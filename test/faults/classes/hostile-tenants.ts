import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMap, Secret } from '@flotilla/kube-client/kinds';
import type { ProxiedRequest } from '../../harness/fault-proxy.ts';
import { isStoring, TENANT } from '../environment.ts';
import { conditionOf } from '../history.ts';
import { begin, upTo, type FaultClass, type Trial } from '../reference.ts';
import { differences } from '../state.ts';

/** More than the operator has workers. */
const HANGING = 40;
const QUEUED = 300;
const SLOW_WRITE_MS = 1000;
/** Objects of 1 MB. Held at once, they would pass the heap limit of any chart. */
const LARGE = 50;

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
    trial('it stores large objects under our labels', async () => {
      const names = upTo(LARGE).map((nth) => `large-${nth}`);
      const data = { 'tls.crt': randomBytes(750_000).toString('base64') };
      const labels = Object.fromEntries(
        reference.children.flatMap((child) => Object.entries(child.metadata.labels ?? {})),
      );
      await create(
        names.flatMap((name) => [Secret, ConfigMap].map((kind) => kind.of({ metadata: { name, labels }, data }))),
      );
      await create([env.manifest(env.subject.reading?.(names) ?? first)]);
      await env.until(() => tenant.condition(env.api, metadata.name));
      await env.operator.restart();
      await editIsCarriedOut();
    }),
  ];
};
