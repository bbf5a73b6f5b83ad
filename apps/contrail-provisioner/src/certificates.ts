// A key and a certificate for each pod address.
import { chainsTo, ensureLeaf, parseBundle, parseCertificate, type KeyPair } from '@flotilla/pki';
import { isProblem, secretData, secretText } from '@flotilla/runtime';
import type { Applied, Context, Expiry, Obj, Problem } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { readSigner, untrustedSigner, type Trust } from './authority.ts';
import { onlyKeys, POD_KEYS, secretChild } from './files.ts';
import type { Identity } from './handshake.ts';
import { certificateKey, certificatesName, privateKeyKey } from './names.ts';

const DAY_MS = 24 * 3600 * 1000;
const POLICY = {
  usages: ['server auth', 'client auth'],
  lifetimeMs: 3652 * DAY_MS,
  renewBeforeMs: 30 * DAY_MS,
  mayHaveOthers: true,
} as const;

export interface Certificates {
  readonly child: Applied;
  readonly problems: readonly Problem[];
  /** The addresses that have a good pair in `child`. */
  readonly certified: ReadonlySet<string>;
}

export function certificates(
  resource: Obj,
  identities: readonly Identity[],
  { trust, awaitsPods }: { readonly trust: Trust; readonly awaitsPods: boolean },
  context: Context,
): Certificates {
  const name = certificatesName(resource);
  const stored = context.getOwn(Secret, name);
  // Every Contrail kind gives its certificates this name, so another resource may have taken it.
  const nameTaken = !stored && context.peek(Secret, name) !== undefined;
  const data: Record<string, string> = awaitsPods ? { ...onlyKeys(stored?.data, ownKeysOf(stored)) } : {};
  const problems = trust.problem ? [trust.problem] : [];
  const certified = new Set<string>();

  for (const identity of nameTaken ? [] : identities) {
    const { ip } = identity;
    const status = `status-${ip}`;
    // What is there stays until there is something better.
    Object.assign(data, onlyKeys(stored?.data, [certificateKey(ip), privateKeyKey(ip), status]));
    const pair = currentPair(identity, stored, trust, context);
    if (isProblem(pair)) {
      problems.push(pair);
      continue;
    }
    const files = { [certificateKey(ip)]: pair.certificate, [privateKeyKey(ip)]: pair.key, [status]: 'Approved' };
    Object.assign(data, secretData(files));
    // Nothing new gets into an immutable Secret.
    if (!stored?.immutable || secretText(stored, certificateKey(ip)) === pair.certificate) certified.add(ip);
  }
  return { child: { ...secretChild(resource, name, data), foreign: 'wait', generated: true }, problems, certified };
}

function currentPair(
  { ip, dnsName }: Identity,
  stored: Secret | undefined,
  trust: Trust,
  context: Context,
): KeyPair | Problem {
  const text = (key: string): string => secretText(stored, key) ?? '';
  const pair = { certificate: text(certificateKey(ip)), key: text(privateKeyKey(ip)) };
  if (pair.certificate && trust.problem) return trust.problem;
  const next = ensureLeaf(
    { ...POLICY, name: certificateKey(ip), commonName: ip, ipAddresses: [ip], dnsNames: [dnsName] },
    pair,
    { trusted: trust.trusted, signer: () => readSigner(trust, context) },
    context,
  );
  // Stored, a pair that is not trusted would be replaced on every pass.
  const isUntrusted = next !== pair && 'key' in next && !chainsTo(parseBundle(next.certificate), trust.trusted);
  return isUntrusted ? untrustedSigner(trust) : next;
}

/** When the first of the stored certificates ends. */
export function expiry(resource: Obj, context: Context): Expiry[] {
  const secret = certificatesName(resource);
  const stored = context.getOwn(Secret, secret);
  const ends = ownKeysOf(stored).flatMap((key) => parseCertificate(secretText(stored, key))?.notAfter.getTime() ?? []);
  return ends.length === 0 ? [] : [{ secret, expires: new Date(Math.min(...ends)) }];
}

const ownKeysOf = (secret: Secret | undefined): string[] =>
  Object.keys(secret?.data ?? {}).filter((key) => POD_KEYS.test(key));
