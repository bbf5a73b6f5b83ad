// `check` simulates few resources. On random specs, it must report just what a simulation of them all does.
import { useQuickKeys } from '@flotilla/pki';
import { admit, kindsOf, nameOf, setUp, soundResources } from '@flotilla/runtime/internal';
import { describe, expect, test } from 'vitest';
import { differencesBetween, forecastOf, offline } from '../../apps/cli/src/check/forecast.ts';
import { outcomeOf } from '../../apps/cli/src/check/outcome.ts';
import { randomSpecs } from '../faults/random-spec.ts';
import { SEED, shuffled } from '../faults/seed.ts';
import { SUBJECTS, WEBSITE } from '../faults/subjects.ts';

useQuickKeys();
const ROUNDS = Number(process.env.ROUNDS ?? 1);

/** Random texts name the Secrets `a` and `b`, and these meshes use each other's Secrets or want each other's children. */
const ENTANGLED = [
  ['a', { hardened: true }],
  ['b', { sslProfiles: [{ name: 'a', caCert: 'a-selfsigned' }] }],
  ['c', { deploymentPlan: { issuer: 'a-selfsigned' }, hardened: true }],
  ['d', { users: 'e-users' }],
  ['e', {}],
  ['a-routers', {}],
  ['f', { users: 'a' }],
  ['g', { access: [{ users: ['nobody'], sources: ['orders'] }] }],
  ['h', { deploymentPlan: { volumes: [{ name: 'more', configMap: { name: 'a' } }] } }],
];

function findingsOf(results) {
  const found = results.flatMap(({ name, resource, problems, notices, failure }) =>
    [...problems.filter(({ state }) => state !== 'reconciling').map(({ message }) => message), ...notices, failure]
      .filter(Boolean)
      .map((message) => `${resource ? nameOf(resource) : name}: ${message}`),
  );
  // Tokens and generated keys differ from run to run.
  return [...new Set(found.map((text) => text.replace(/\b[\da-f]{8,}\b/g, '')))].sort();
}

const effectsOf = (differences) =>
  differences.map(({ verb, kind, namespace, name, restarts }) => [verb, kind, namespace, name, restarts].join()).sort();

describe.each(SUBJECTS.filter((subject) => subject !== WEBSITE))('$operator.name', (subject) => {
  const { operator, namespace, metadata } = subject;
  const [api] = operator.apis;
  const setup = setUp(operator, {});
  const isMesh = api.kind === 'Interconnect';
  const resource = (name, spec, where = namespace) => ({
    apiVersion: api.apiVersion,
    kind: api.kind,
    metadata: { ...metadata, name, namespace: where },
    spec,
  });
  const stateOf = (values) => {
    const admitted = values.map((value) => admit(setup, JSON.parse(JSON.stringify(value)), namespace).object);
    const used = admitted.filter((one) => one && kindsOf(setup).some(({ kind }) => kind === one.kind));
    return { setup, objects: new Map(used.map((object) => [nameOf(object), object])) };
  };
  const input = (kind, name, value) => ({ apiVersion: 'v1', kind, metadata: { name }, data: { guest: btoa(value) } });

  async function randomFiles(purpose) {
    const starts = isMesh ? [{}, { hardened: true }, subject.first] : [subject.first];
    const specs = await Promise.all(
      starts.map((first, index) => randomSpecs(api, { ...subject, first, pinned: [] }, 8, `${purpose} ${index}`)),
    );
    const names = api.namespaced ? specs.flat().map((_, index) => `r${index}`) : [metadata.name];
    return [
      ...names.slice(0, isMesh ? undefined : 3).map((name, index) => resource(name, specs.flat()[index])),
      ...(isMesh ? ENTANGLED.map(([name, spec]) => resource(name, spec)) : []),
      ...(isMesh ? [resource('alone', { hardened: true }, 'other')] : []),
      ...((await subject.inputs?.(undefined)) ?? []),
      input('Secret', 'a', purpose),
      input('ConfigMap', 'a', purpose),
    ];
  }

  test.for(Array.from({ length: ROUNDS * (isMesh ? 3 : 1) }, (_, round) => round))(
    `round %i of FAULT_SEED=${SEED}`,
    async (round) => {
      const [old, next] = await Promise.all(['base', 'head'].map((side) => randomFiles(`${side} ${round}`)));
      // Of every eight objects, about one is edited, one is new, and one is removed.
      const order = await shuffled([...old.keys()], `edits ${round}`);
      const base = stateOf(old.filter((_, index) => order[index] % 8 !== 0));
      const head = stateOf(old.flatMap((object, index) => [[object], [next[index]], []][order[index] % 8] ?? [object]));
      const all = ({ objects }) => [...objects.values()];

      const before = await forecastOf(setup, all(base), []);
      expect(findingsOf((await outcomeOf(base, undefined, [])).results)).toEqual(findingsOf(before.results));
      const after = await forecastOf(setup, all(head), [], before);
      const { results, differences } = await outcomeOf(head, base, []);
      expect(effectsOf(differences)).toEqual(effectsOf(differencesBetween(setup, before, after)));
      expect(findingsOf(results)).toEqual(findingsOf(after.results));
    },
  );

  if (isMesh)
    test('plain and hardened meshes need no simulation', async () => {
      const { objects } = stateOf([resource('plain', {}), resource('hard', { hardened: true })]);
      expect((await soundResources(setup, [...objects.values()], offline([]))).size).toBe(2);
    });
});
