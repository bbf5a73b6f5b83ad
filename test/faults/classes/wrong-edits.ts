import assert from 'node:assert/strict';
import { isList, isRecord } from '@flotilla/json';
import { isObj } from '@flotilla/kube-client';
import { watchForLosses } from '../losses.ts';
import { begin, isAccepted, type FaultClass, type Trial } from '../reference.ts';

/** Makes a wrong edit, lets the operator act on it, and undoes it. */
export const wrongEdits: FaultClass = (env, reference) => {
  const { first, metadata, mistakes = {}, kept } = env.subject;
  const trial = (name: string, manifests: readonly object[]): Trial => ({
    name,
    async run() {
      await begin(env, reference);
      const assertNothingLost = await watchForLosses(env);
      let made = 0;
      for (const manifest of manifests) {
        if (!(await isAccepted(env.home.apply(manifest)))) continue;
        made += 1;
        try {
          await env.reported();
          await env.home.apply(isObj(manifest) && manifest.kind !== env.api.kind ? env.inputs : env.manifest(first));
          await env.reaches(reference.first, { ignored: kept, mayKeepSecrets: true }).finally(assertNothingLost);
        } catch (error) {
          throw new Error(`${String(error)}\nafter undoing ${JSON.stringify(manifest)}`, { cause: error });
        }
      }
      assert.ok(made > 0, 'the API server refused every wrong edit');
    },
  });
  const withSpec = (spec: unknown): object => env.manifest(isRecord(spec) ? spec : {});

  return [
    trial('a one-letter slip in each text, and each field left out', [
      ...slipsIn(first).map(withSpec),
      ...slipsIn(metadata.labels).map((labels) => env.manifest(first, { labels })),
      ...Object.keys(first).map((field) => withSpec({ ...first, [field]: undefined })),
    ]),
    ...Object.entries(mistakes).map(([name, wrong]) => trial(name, [isObj(wrong) ? wrong : withSpec(wrong)])),
  ];
};

/** One copy of the value for each text in it, with that text's last letter missing. */
function slipsIn(value: unknown): unknown[] {
  if (typeof value === 'string') return [value.slice(0, -1)];
  if (isList(value)) return value.flatMap((item, index) => slipsIn(item).map((slip) => value.with(index, slip)));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => slipsIn(item).map((slip) => ({ ...value, [key]: slip })));
}
