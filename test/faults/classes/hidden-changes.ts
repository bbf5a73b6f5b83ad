import { begin, type FaultClass, type Trial } from '../reference.ts';
import type { State } from '../state.ts';

/** Makes changes that the operator never sees one by one, as its watches lose them or it is down. */
export const hiddenChanges: FaultClass = (env, reference) => {
  const { first, second, disposable = [] } = env.subject;
  const edits =
    (...specs: object[]) =>
    async (): Promise<void> => {
      for (const spec of specs) await env.apply(spec);
    };
  const changes: (readonly [string, () => Promise<void>, State])[] = [
    ['an edit that is undone', edits(second, first), reference.first],
    ['an edit that is overtaken', edits(second, first, second), reference.second],
    [
      'the loss of every child, and an edit',
      async () => {
        const children = (await env.children()).filter(({ kind }) => !disposable.includes(kind));
        for (const child of children) await env.beside(child).delete(child, child.metadata.name);
        await env.apply(second);
      },
      reference.second,
    ],
    ['an edit, and then deletion', () => edits(second)().then(() => env.remove()), reference.gone],
    ...(env.hasFinalizer
      ? []
      : [['a delete and re-create', () => env.remove().then(edits(second)), reference.second] as const]),
  ];
  return changes.flatMap(([name, change, expected]): Trial[] => [
    {
      name: `${name}, lost by the watches`,
      async run() {
        await begin(env, reference);
        env.proxy.holdEvents({});
        await change();
        env.proxy.endWatches({}, 410);
        env.proxy.heal();
        await env.reaches(expected);
      },
    },
    {
      name: `${name}, while the operator is down`,
      async run() {
        await begin(env, reference);
        await env.operator.kill();
        await change();
        await env.operator.start();
        await env.reaches(expected);
      },
    },
  ]);
};
