import assert from 'node:assert/strict';
import type { TestEnvironment } from '../environment.ts';
import { begin, runScenario, type FaultClass, type Reference } from '../reference.ts';
import { titleOf } from '../state.ts';

const LAG_MS = 600;

/** Serves the operator an old view of its resources, or one kind's watch later than the others. */
export const staleViews: FaultClass = (env, reference) => [
  { name: 'the view from before a delete and re-create', run: () => recreated(env, reference, false) },
  ...(env.hasFinalizer
    ? [{ name: 'the view from during a delete, after a re-create', run: () => recreated(env, reference, true) }]
    : []),
  {
    name: 'the view from before an edit',
    async run() {
      await begin(env, reference);
      const view = await currentView(env);
      await env.apply(env.subject.second);
      await env.reaches(reference.second);
      await travelBack(env, view);
    },
  },
  ...[env.api, ...env.childKinds.filter(({ kind }) => reference.children.some((child) => child.kind === kind))].map(
    ({ plural }) => ({
      name: `${plural} lag`,
      async run() {
        env.proxy.holdEvents({ resource: plural }, LAG_MS);
        await runScenario(env, reference);
        env.history.assertNoRollback();
        env.history.assertDataIsStable('Secret');
      },
    }),
  ),
];

async function currentView({ cluster, api }: TestEnvironment): Promise<string> {
  return JSON.stringify(await cluster.api.request('GET', await cluster.api.path(api, undefined)));
}

async function recreated(env: TestEnvironment, reference: Reference, whileDeleting: boolean): Promise<void> {
  await begin(env, reference);
  await env.operator.kill();
  const before = await currentView(env);
  await env.remove();
  const view = whileDeleting ? await currentView(env) : before;
  await env.operator.start();
  await env.reaches(reference.gone);
  await env.apply(env.subject.first);
  await env.reaches(reference.first);
  await travelBack(env, view);
}

/** As when a restarted operator reaches an API server whose cache is behind. */
async function travelBack(env: TestEnvironment, view: string): Promise<void> {
  const versions = async (): Promise<Record<string, unknown>> =>
    Object.fromEntries((await env.objects()).map((object) => [titleOf(object), object.metadata.resourceVersion]));
  const [state, before] = [await env.state(), await versions()];
  const resource = env.api.plural;
  await env.operator.kill();
  const rule = env.proxy.inject({ verb: 'list', resource }, { type: 'body', body: view }, { times: 1 });
  env.proxy.holdEvents({ resource });
  await env.operator.start();
  await env.quiet();
  await env.quiet();
  assert.equal(rule.hits, 1);
  env.proxy.heal();
  await env.reaches(state);
  const after = await versions();
  const touched = Object.keys(before).filter(
    (title) => before[title] !== after[title] && !title.startsWith(env.api.kind),
  );
  assert.deepEqual(touched, [], 'a stale view led to a write');
}
