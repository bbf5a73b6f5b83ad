import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { expand, variablesOf } from './container-env.ts';

const values = new Map([
  ['A', { text: 'a' }],
  ['REF', { text: '$(A)' }],
]);
const expanded = (text) => expand(text, (name) => values.get(name)).text;

test.for([
  ['$(A)-$(A)', 'a-a'],
  ['$$(A) $$$(A) $$$$(A)', '$(A) $a $$(A)'],
  ['$(UNSET) $() $A ${A} $', '$(UNSET) $() $A ${A} $'],
  ['$(REF)', '$(A)'],
  ['$(A$(A))', '$(A$(A))'],
  ['$(A $$', '$(A $'],
])('%s becomes %s', ([typed, text]) => expect(expanded(typed)).toBe(text));

test('any text survives the escaping that the charts do', async () => {
  const texts = fc.string({ unit: fc.constantFrom('$', '(', ')', 'A', '\n') });
  await fc.assert(
    fc.asyncProperty(texts, (text) => expanded(text.split('$').join('$$')) === text),
    { seed: 1 },
  );
});

const deployment = {
  metadata: { namespace: 'operators' },
  spec: { template: { metadata: { annotations: { 'a.b/c': 'noted' } }, spec: { enableServiceLinks: false } } },
};
const read = ({ name }) => ({ stored: { X: 'stored' }, absent: 'absent' })[name];
const is = (value, name = 'X') => ({ name, value });
const from = (valueFrom) => ({ name: 'X', valueFrom });
const field = (fieldPath) => from({ fieldRef: { fieldPath } });
const UNKNOWN = undefined;

test.for([
  [{ env: [is('1', 'A'), is('$(A)$(B)'), is('2', 'B')] }, '1$(B)'],
  [{ env: [is('1'), is('$(X)2')] }, '12'],
  [{ env: [{ name: 'X' }] }, ''],
  [{ env: [field('metadata.namespace')] }, 'operators'],
  [{ env: [field("metadata.annotations['a.b/c']")] }, 'noted'],
  [{ env: [field("metadata.labels['unset']")] }, ''],
  [{ env: [field('spec.nodeName'), is('on-$(X)')] }, UNKNOWN],
  [{ env: [is('$(KUBERNETES_SERVICE_HOST)')] }, UNKNOWN],
  [{ env: [is('$(OTHER_SERVICE_HOST)')] }, '$(OTHER_SERVICE_HOST)'],
  [{ env: [from({ configMapKeyRef: { name: 'stored', key: 'X' } })] }, 'stored'],
  [{ env: [from({ configMapKeyRef: { name: 'stored', key: 'Y' } })] }, UNKNOWN],
  [{ env: [is('1'), from({ configMapKeyRef: { name: 'absent', key: 'X', optional: true } })] }, '1'],
  [{ env: [from({ secretKeyRef: { name: 'stored', key: 'X' } })] }, UNKNOWN],
  [{ envFrom: [{ configMapRef: { name: 'stored' } }], env: [is('$(X)!')] }, 'stored!'],
  [{ envFrom: [{ configMapRef: { name: 'stored' } }, { configMapRef: { name: 'hidden' } }] }, UNKNOWN],
  [{ envFrom: [{ configMapRef: { name: 'hidden' } }, { configMapRef: { name: 'stored' } }] }, 'stored'],
  [{ envFrom: [{ prefix: 'P_', configMapRef: { name: 'hidden' } }] }, '$(X)'],
  [{ envFrom: [{ secretRef: { name: 'stored' } }] }, UNKNOWN],
])('with %j, $(X) is %s', ([container, expected]) => {
  const { text, unknown } = expand('$(X)', variablesOf(deployment, container, read));
  expect(unknown ? UNKNOWN : text).toBe(expected);
});
