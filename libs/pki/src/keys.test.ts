import { expect, it } from 'vitest';
import * as pki from './index.ts';

it('quick keys are P-256, and a leaf that has one is not issued again', async () => {
  pki.useQuickKeys();
  const validity = { notBefore: new Date(0), notAfter: new Date(1e9) };
  const ca = await pki.issueCa({ commonName: 'ca', ...validity });
  const { signer } = pki.parseSigner(ca.certificate, ca.key);
  const wanted = { name: 'web', commonName: 'web', usages: [], lifetimeMs: 1e9 };
  const leaf = await pki.issueLeaf(signer, { ...wanted, ...validity });
  expect(pki.parseCertificate(leaf.certificate).x509.publicKey.asymmetricKeyDetails).toEqual({
    namedCurve: 'prime256v1',
  });
  const authority = { trusted: [signer.certificate], signer: () => signer };
  expect(pki.ensureLeaf(wanted, leaf, authority, { passed: () => false })).toBe(leaf);
});
