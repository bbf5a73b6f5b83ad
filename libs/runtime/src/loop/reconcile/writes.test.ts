import { ApiError } from '@flotilla/kube-client';
import { Secret } from '@flotilla/kube-client/kinds';
import { expect, test } from 'vitest';
import { explainFailure } from './writes.ts';

const data = { key: Buffer.from('hunter2').toString('base64') };
const live = Secret.of({ metadata: { name: 'login' } });

test.each([
  { verb: 'update', wanted: { object: { ...live, data } } },
  { verb: 'patch', merge: { data } },
])("a refusal of a Secret's $verb does not quote its data", (write) => {
  const error = new ApiError(403, 'Forbidden', `denied: ${data.key} is hunter2`);
  const { message } = explainFailure({ ...write, live, ref: { kind: Secret, name: 'login' } }, error, undefined);
  expect(message).toContain('denied: (hidden) is (hidden)');
});
