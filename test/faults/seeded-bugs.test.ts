import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TestEnvironment } from './environment.ts';
import { runUndisturbed } from './reference.ts';
import { WEBSITE } from './subjects.ts';
import { attemptTrial, CLASSES } from './suite.ts';

// For each class: the trials to try, and how its bug must be caught.
const BUGS = [
  ['crashes', /kill after write 4$/, /TOKEN changed after it was stored/],
  ['stale views', /re-create/, /a stale view led to a write/],
  ['hidden changes', /overtaken, lost/, /end state differs.*ConfigMap/s],
  ['random specs', /^pair/, /end state differs.*ConfigMap/s],
  ['tampering', /stranger in place of ConfigMap/, /someone else's object was touched/],
  ['restores', /^resource/, /TOKEN changed after it was stored/],
  ['deletions', /orphaning/, /deletion does not end/],
  ['other writers', /mutating/, /keeps (writing|working|changing)|writes at rest/],
  ['outages', /^500$/, /the operator exited/],
  ['failover', /clean stop/, /the (standby|former leader) wrote/],
  ['leaks', /as they are/, /a secret shows in the log/],
];

test('every class has a seeded bug', () => {
  expect(BUGS.map(([title]) => title)).toEqual(Object.keys(CLASSES));
});

for (const lane of [0, 1, 2]) {
  describe(`cluster ${lane + 1}`, { concurrent: true }, () => {
    let env;
    beforeAll(async () => {
      env = await TestEnvironment.start({ ...WEBSITE, entry: 'test/faults/buggy-website.ts', env: { BUG: 'leaks' } });
    });
    afterAll(() => env?.stop());

    for (const [title, names, verdict] of BUGS.filter((_, index) => index % 3 === lane)) {
      test(`${title}: a bug that an undisturbed run hides is caught`, { concurrent: false }, async () => {
        env.patienceMs = 30_000;
        await env.replaceOperator({ env: { BUG: title } });
        const reference = await runUndisturbed(env);
        env.patienceMs = 6000;
        let failure;
        for (const trial of await CLASSES[title](env, reference)) {
          if (names.test(trial.name)) failure ??= await attemptTrial(env, trial);
        }
        expect(failure).toMatch(verdict);
      });
    }
  });
}
