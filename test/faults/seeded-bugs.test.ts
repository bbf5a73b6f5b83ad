import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TestEnvironment } from './environment.ts';
import { runUndisturbed } from './reference.ts';
import { bundleWith, RUNTIME_BUGS, sourceWith } from './runtime-bugs.ts';
import { SEED, shuffled } from './seed.ts';
import { WEBSITE } from './subjects.ts';
import { attemptTrial, CLASSES, IS_SAMPLE } from './suite.ts';

const [LANES, SAMPLE] = [2, 4];

// Each row: the class, the trials of it to try, how the bug must be caught, and the runtime's bug. Without that, the
// bug is the one that buggy-website.ts has for the class.
const BUGS = [
  ['stale views', /re-create/, /a stale view led to a write/],
  ['random specs', /^pair/, /end state differs.*ConfigMap/s],
  ['tampering', /stranger in place of ConfigMap/, /someone else's object was touched/],
  ['wrong edits', /slip/, /TOKEN was lost/],
  ['deletions', /orphaning/, /deletion does not end/],
  ['other writers', /mutating/, /keeps (writing|working|changing)|writes at rest/],
  ['outages', /^500$/, /the operator exited/],
  ['failover', /clean stop/, /the (standby|former leader) wrote/],
  ['leaks', /as they are/, /a secret shows in the log/],
  ['stale views', /before an edit/, /a stale view led to a write/, 'it trusts its cache'],
  [
    'tampering',
    /delete Secret/,
    /end state differs.*the digest of its inputs/s,
    'it keeps the first digest of a resource',
  ],
  ['tampering', /lists of Service/, /end state differs.*ports/s, 'it removes no field that blocks an apply'],
  ['other writers', /whole object/, /repairs do not back off/, 'it never slows its repairs'],
  ['take-overs', /fails/, /more than one workload was taken over/, 'it takes over every workload at once'],
  ['older CRDs', /replicas/, /FieldsVanished/, 'it takes a pruned field for an edit'],
  ['hostile tenants', /hang/, /another namespace was held up/, 'it takes all namespaces for one'],
];

test('every class has a seeded bug', () => {
  expect(new Set(BUGS.map(([title]) => title))).toEqual(new Set(Object.keys(CLASSES)));
});

test.for(Object.keys(RUNTIME_BUGS))('the runtime can still be given the bug: %s', (name) => {
  expect(sourceWith(RUNTIME_BUGS[name])).not.toEqual('');
  expect(BUGS.map((row) => row[3])).toContain(name);
});

const bugs = IS_SAMPLE ? (await shuffled(BUGS, 'seeded bugs')).slice(0, SAMPLE) : BUGS;

for (let lane = 0; lane < LANES; lane++) {
  describe(`cluster ${lane + 1}`, { concurrent: true }, () => {
    let env;
    beforeAll(async () => {
      env = await TestEnvironment.start({ ...WEBSITE, entry: 'test/faults/buggy-website.ts', env: { BUG: 'leaks' } });
    });
    afterAll(() => env?.stop());

    for (const [title, names, verdict, inRuntime] of bugs.filter((_, index) => index % LANES === lane)) {
      const bug = inRuntime ? `in the runtime (${inRuntime})` : 'in a plan';

      test(`${title}: a bug ${bug} that an undisturbed run hides is caught`, { concurrent: false }, async () => {
        env.patienceMs = 30_000;
        await env.replaceOperator(
          inRuntime ? { main: await bundleWith(RUNTIME_BUGS[inRuntime]) } : { env: { BUG: title } },
        );
        const reference = await runUndisturbed(env);
        env.patienceMs = 6000;
        let failure;
        for (const trial of await CLASSES[title](env, reference)) {
          if (names.test(trial.name)) failure ??= await attemptTrial(env, trial);
        }
        expect(failure, `FAULT_SEED=${SEED}`).toMatch(verdict);
      });
    }
  });
}
