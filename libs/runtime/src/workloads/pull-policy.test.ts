import { Deployment } from '@flotilla/kube-client/kinds';
import { expect, it } from 'vitest';
import { withPullPolicies } from './pull-policy.ts';

it.each([
  [{ image: 'router' }, 'Always'],
  [{ image: 'router:latest' }, 'Always'],
  [{ image: 'registry:5000/router' }, 'Always'],
  [{ image: 'router:latest@sha256:0' }, 'Always'],
  [{ image: 'registry:5000/router:1' }, 'IfNotPresent'],
  [{ image: 'router@sha256:0' }, 'IfNotPresent'],
  [{ image: 'router', imagePullPolicy: 'Never' }, 'Never'],
])('%j is pulled %s', (container, imagePullPolicy) => {
  const workload = Deployment.of({
    metadata: { name: 'a' },
    spec: { template: { spec: { containers: [container], initContainers: [container] } } },
  });
  const expected = [{ ...container, imagePullPolicy }];
  expect(withPullPolicies(workload).spec.template.spec).toEqual({ containers: expected, initContainers: expected });
});
