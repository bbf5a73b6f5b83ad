import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { isList, valueAt } from '@flotilla/json';
import { groupOf, type KindInfo } from '@flotilla/kube-client';
import { eventually, type AnyObj } from '../../harness/index.ts';
import type { TestEnvironment } from '../environment.ts';
import { begin, type FaultClass, type Reference, type Trial } from '../reference.ts';
import { asNew } from '../edits.ts';

const OUTAGE_MS = 4000;
/** For each watch, once its first quick retries are over. Retries that did not back off would make four or more. */
const MOST_REQUESTS_A_SECOND = 2.5;
const RBAC = 'rbac.authorization.k8s.io/v1';
const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

/** Begins a fault, and returns the function that ends it. */
type Outage = () => Promise<() => unknown>;

/** The API server fails in each way that it does in production. */
export const outages: FaultClass = (env, reference) => {
  const { proxy, cluster, subject } = env;
  const edit = (): Promise<void> => env.apply(subject.second);
  const viaProxy =
    (disturb: () => void): Outage =>
    async () => {
      disturb();
      await edit();
      return () => {
        proxy.heal();
      };
    };
  const answering = (code: number, retryAfter?: number): Outage =>
    viaProxy(() => {
      proxy.inject({}, { type: 'status', code, retryAfter });
      proxy.endWatches();
    });
  const trial = (name: string, outage: Outage, expected = reference.second): Trial => ({
    name,
    async run() {
      await begin(env, reference);
      await endure(env, outage);
      await env.reaches(expected);
    },
  });
  const [optional] = subject.standIns ?? [];

  return [
    trial('the API server restarts', async () => {
      await cluster.controlPlane.stopApiServer('SIGKILL');
      return async () => {
        await cluster.controlPlane.startApiServer();
        await cluster.controlPlane.restartControllers();
        await eventually(edit);
      };
    }),
    trial(
      '410',
      viaProxy(() => {
        proxy.inject({ verb: 'watch' }, { type: 'status', code: 410 });
        proxy.endWatches({}, 410);
      }),
    ),
    trial('429', answering(429, 1)),
    trial('500', answering(500)),
    trial(
      'a black hole',
      viaProxy(() => {
        proxy.blackHole();
      }),
    ),
    trial('RBAC is withdrawn', async () => {
      const bindings = await bindingsOf(env);
      for (const binding of bindings) await env.beside(binding).delete(binding, binding.metadata.name);
      proxy.endWatches();
      await edit();
      return () => cluster.update(bindings.map(asNew), 'helm');
    }),
    trial(
      'its CRD is removed',
      async () => {
        const putBack = await removeCrd(env, env.api);
        return () => putBack().then(() => env.apply(subject.first));
      },
      reference.first,
    ),
    ...(optional ? optionalApiTrials(env, reference, optional) : []),
    { name: 'a quota is full', run: () => fullQuota(env, reference) },
  ];
};

/** The operator must live through the fault, say that something is wrong, and not hammer the server. */
async function endure(env: TestEnvironment, outage: Outage, disturbedWatches?: number): Promise<void> {
  const failures = async (): Promise<number> => {
    assert.ok(env.operator.running, 'the operator exited');
    const series = /^(?:flotilla_watch_errors_total\{.*\}|rest_client_requests_total\{code="(?!2|404).*\}) (\d+)$/gm;
    return Array.from((await env.operator.metrics()).matchAll(series), ([, count]) => Number(count)).reduce(
      (a, b) => a + b,
      0,
    );
  };
  const [before, watches] = [await failures(), disturbedWatches ?? env.proxy.openWatches().length];
  const end = await outage();
  try {
    await sleep(OUTAGE_MS / 2);
    const [requests, began] = [env.proxy.requests().length, Date.now()];
    await sleep(OUTAGE_MS / 2);
    assert.ok(env.operator.running, 'the operator exited');
    await eventually(
      async () => {
        assert.ok((await failures()) > before, 'no metric shows the fault');
      },
      { timeoutMs: 45_000, intervalMs: 500 },
    );
    const rate = (env.proxy.requests().length - requests) / ((Date.now() - began) / 1000);
    assert.ok(
      rate <= MOST_REQUESTS_A_SECOND * (watches + 2),
      `a request storm: ${Math.round(rate)} a second, for ${watches} watches`,
    );
  } finally {
    await end();
  }
}

async function bindingsOf({ cluster, operator }: TestEnvironment): Promise<AnyObj[]> {
  const lists = await Promise.all(
    ['RoleBinding', 'ClusterRoleBinding'].map((kind) =>
      cluster.list({ apiVersion: RBAC, kind }, { allNamespaces: true }),
    ),
  );
  const userOf = (subject: unknown): string =>
    ['system:serviceaccount', valueAt(subject, ['namespace']), valueAt(subject, ['name'])].map(String).join(':');
  return lists.flat().filter(({ subjects }) => isList(subjects) && subjects.map(userOf).includes(operator.launch.user));
}

async function removeCrd(env: TestEnvironment, { apiVersion, plural }: KindInfo): Promise<() => Promise<unknown>> {
  const name = `${plural}.${groupOf(apiVersion)}`;
  const crd = await env.cluster.get(CRD, name);
  await env.cluster.delete(CRD, name);
  await eventually(async () => !(await env.cluster.find(CRD, name)));
  return () =>
    env.cluster.apply({ ...asNew(crd), metadata: { ...asNew(crd).metadata, finalizers: undefined } }, 'helm');
}

function optionalApiTrials(env: TestEnvironment, reference: Reference, kind: KindInfo): Trial[] {
  const [group, version] = kind.apiVersion.split('/');
  const apiService = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' };
  const name = `${version ?? ''}.${group ?? ''}`;
  return [
    {
      name: `the CRD of ${kind.plural} is removed`,
      async run() {
        await begin(env, reference);
        const putBack = await removeCrd(env, kind);
        await eventually(() => env.proxy.openWatches({ resource: kind.plural }).length === 0);
        // Long enough for discovery to notice.
        await sleep(2 * OUTAGE_MS);
        await putBack();
        await env.home.apply(env.inputs.filter((input) => input.kind === kind.kind));
        await env.reaches(reference.first);
      },
    },
    {
      name: `${kind.apiVersion} is aggregated, with no backend`,
      async run() {
        await begin(env, reference);
        const writes = env.writeCount();
        await endure(env, async () => {
          const spec = { service: { name: 'nobody', namespace: 'default' }, insecureSkipTLSVerify: true };
          await env.cluster.patch(apiService, name, { metadata: { labels: null }, spec });
          await sleep(OUTAGE_MS);
          // The API server registers the group afresh.
          return () => env.cluster.delete(apiService, name);
        });
        await env.reaches(reference.first);
        assert.equal(env.writeCount(), writes, 'an API that is down was taken for one that is gone');
      },
    },
  ];
}

async function fullQuota(env: TestEnvironment, reference: Reference): Promise<void> {
  const hard = { 'count/secrets': '0', 'count/configmaps': '0' };
  const quota = {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'full' },
    spec: { hard },
    status: { hard, used: hard },
  };
  await env.home.apply(quota);
  await env.operator.start();
  // The lists of its start are no retries.
  await env.operator.settled();
  const outage: Outage = async () => {
    await env.apply(env.subject.first);
    // Nor is the first try of each child, which may wait for a key to be generated.
    await eventually(async () => String((await env.ready())?.message).includes('exceeded quota'));
    return async () => {
      const message = String((await env.ready())?.message);
      await env.home.delete(quota, 'full');
      assert.match(message, /exceeded quota/);
    };
  };
  await endure(env, outage, 0);
  await env.reaches(reference.first);
}
