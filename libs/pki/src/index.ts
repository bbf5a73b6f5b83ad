export { canonicalAddress } from './addresses.ts';
export {
  chainsTo,
  hasNames,
  isIssuedBy,
  keyDigest,
  keyFits,
  parseBundle,
  parseCertificate,
  parseSigner,
  usableUntil,
} from './inspect.ts';
export { issueCa, issueLeaf, renewCa } from './issue.ts';
export { useQuickKeys } from './quick.ts';
export { ensureCa, ensureLeaf, lastQuarterOf, renewalTime } from './renew.ts';
export type { CaRequest, Certificate, KeyPair, LeafRequest, Names, Signer, Validity } from './types.ts';
