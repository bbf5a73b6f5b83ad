import { expect, test } from 'vitest';
import { looksOriginal } from './recognize.ts';

const signs = { names: ['old-operator'], labels: { name: 'old-operator' }, flag: '--old-config' };

test.for([
  [true, { image: 'old-operator' }],
  [true, { image: 'mirror.example:5000/team/old-operator:1.0@sha256:0a' }],
  [true, { image: 'mirror.example/vendor-old-operator:1' }],
  [true, { name: 'old-operator' }],
  [true, { command: ['/usr/local/bin/old-operator'] }],
  [true, { env: [{ name: 'OPERATOR_NAME', value: 'old-operator' }] }],
  [true, { args: ['--old-config=file'] }],
  [true, {}, { name: 'old-operator' }],
  [false, { image: 'mirror.example/old-operator-registry:1' }],
  [false, { image: 'mirror.example/old-operator/workload:1' }],
  [false, { image: 'mirror.example/bold-operator' }],
  [false, { command: ['echo', 'old-operator'] }],
  [false, {}, { 'part-of': 'old-operator' }],
  [false, { name: 'old-operator' }, { 'app.kubernetes.io/part-of': 'flotilla' }],
])('%s for %j %j', ([expected, container, labels]) => {
  const pod = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'any', ...container }] } };
  expect(looksOriginal(pod, signs)).toBe(expected);
});
