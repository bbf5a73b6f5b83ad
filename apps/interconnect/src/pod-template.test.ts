import { ConfigMap, Service } from '@flotilla/runtime/kinds';
import { expect, it } from 'vitest';
import { entitiesOf, images, ours, plan, podOf } from './fixtures.ts';

const podWith = async (deploymentPlan, spec = {}) => podOf(await plan({ users: 'none', deploymentPlan, ...spec }));

it.each([
  ['weather', [], []],
  ['météo', [], ['C.UTF-8']],
  ['météo', [{ name: 'LANG', value: 'fr_FR.UTF-8' }], ['fr_FR.UTF-8']],
])('the address %s with the variables %j has the locale %j', async (prefix, env, locale) => {
  const { containers } = await podWith({ env }, { addresses: [{ prefix }] });
  expect(containers[0].env.flatMap(({ name, value }) => (name === 'LANG' ? value : []))).toEqual(locale);
});

const readOnly = { containerSecurityContext: { readOnlyRootFilesystem: true } };
const scratch = {
  volumes: [{ name: 'own', emptyDir: { sizeLimit: '1Mi' } }],
  volumeMounts: [{ name: 'own', mountPath: '/tmp' }],
};

it.each([
  [{}, []],
  [readOnly, ['tmp']],
  [{ ...readOnly, ...scratch }, ['own']],
])('%j has one writable /tmp if it needs one', async (deploymentPlan, names) => {
  const { volumes, containers } = await podWith(deploymentPlan);
  expect(volumes.map(({ name }) => name)).toEqual(names);
  expect(containers[0].volumeMounts).toEqual(names.map((name) => ({ name, mountPath: '/tmp' })));
});

it("adds AntiAffinity to the user's affinity, and spreads the mesh's own pods by default", async () => {
  const rule = { topologyKey: 'zone', labelSelector: { matchLabels: { app: 'broker' } } };
  const pod = await podWith({
    placement: 'AntiAffinity',
    affinity: { nodeAffinity: {}, podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [rule] } },
    topologySpreadConstraints: [
      { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'ScheduleAnyway', minDomains: 2 },
    ],
  });
  expect(pod.affinity).toMatchObject({
    nodeAffinity: {},
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'kubernetes.io/hostname' }, rule],
    },
  });
  expect(pod.topologySpreadConstraints).toMatchObject([
    { minDomains: 2, labelSelector: { matchLabels: { interconnect_cr: 'mesh' } } },
  ]);
});

it.each([
  [['IPv4'], ['0.0.0.0', '0.0.0.0', undefined, '0.0.0.0', '0.0.0.0']],
  [['IPv6'], [undefined, '::', '::', undefined, undefined]],
  [
    ['IPv4', 'IPv6'],
    [undefined, '::', '::', undefined, undefined],
  ],
])('listeners serve the families %j of the stored Service', async (ipFamilies, hosts) => {
  const objects = [ours(Service.of({ metadata: { name: 'mesh' }, spec: { ipFamilies } }))];
  expect(entitiesOf(await plan({}, { objects }), 'listener').map(({ host }) => host)).toEqual(hosts);
});

it('sets the log level', async () => {
  const outcome = await plan({ deploymentPlan: { logLevel: 'debug' } });
  expect(entitiesOf(outcome, 'log')).toEqual([{ module: 'DEFAULT', enable: 'debug+' }]);
});

it('gives skupper-router its image, its SASL file and its name for an address', async () => {
  const autoLinks = [{ address: 'q', direction: 'in', containerId: 'b' }];
  const outcome = await plan({ deploymentPlan: { router: 'skupper-router' }, autoLinks });
  expect(podOf(outcome).containers[0].image).toBe(images['skupper-router']);
  expect(outcome.find(ConfigMap).data['skrouterd.conf']).toContain('sasldb_path');
  expect(entitiesOf(outcome, 'autoLink')).toEqual(autoLinks);
});
