import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { summarize } from './summary.ts';

const metadata = { name: 'web', namespace: 'team', uid: 'uid' };

test('a summary is small, whatever the KeyPair holds', async () => {
  const value = fc.oneof(fc.jsonValue(), fc.constantFrom('x'.repeat(256), 'x'.repeat(100_000)));
  const objectOf = (...fields) => fc.record(Object.fromEntries(fields.map((field) => [field, value])));
  const keyPair = fc.record({
    metadata: fc.constantFrom('x', 'x'.repeat(100_000)).map((text) => ({
      ...metadata,
      annotations: { 'kupenstack.io/external-keypair-name': text, note: text },
    })),
    spec: fc.oneof(value, fc.record({ cloudCredentialsRef: fc.oneof(value, objectOf('secretName', 'cloudName')) })),
    status: fc.oneof(value, objectOf('id', 'region', 'keyPairName', 'publicKey', 'refusedLogins', 'conditions')),
  });
  await fc.assert(
    fc.asyncProperty(
      keyPair,
      async (stored) => void expect(JSON.stringify(summarize(stored)).length).toBeLessThan(2048),
    ),
    { seed: 1 },
  );
});
