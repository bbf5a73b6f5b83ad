// Keeps a stored certificate, or issues the next one. Synchronous, for use in a plan.
import { canonicalAddress } from './addresses.ts';
import { chainsTo, hasNames, keyFits, parseBundle, parseSigner } from './inspect.ts';
import { issueCa, issueLeaf, renewCa } from './issue.ts';
import type { Certificate, KeyPair, LeafRequest, Names, Signer, Validity } from './types.ts';

/** A new certificate starts this long ago, so that a peer with a slow clock accepts it. */
const BACKDATE_MS = 5 * 60_000;

/** The part of a plan's context that is needed here. */
interface Context {
  readonly now: Date;
  passed(time: Date): boolean;
  /** A preview may give one value for all keys that start with the same word. */
  once<T>(key: string, make: () => Promise<T>): T;
}

interface Wanted {
  /** Where it is stored. Two requests that are otherwise equal get different keys if this differs. */
  readonly name: string;
  readonly commonName: string;
  /** Counted from the time of issue. */
  readonly lifetimeMs: number;
  /** How long before its end it is renewed. Default: a third of its lifetime. */
  readonly renewBeforeMs?: number;
}

interface WantedLeaf extends Wanted, Omit<LeafRequest, keyof Validity> {
  /** Wanted names that a stored certificate may lack until it is replaced for another reason. */
  readonly mayLack?: readonly string[];
  /** Whether a stored certificate may have names that are not wanted. Default: no. */
  readonly mayHaveOthers?: boolean;
}

interface Authority<Fault> {
  /** A stored certificate must lead to one of these. */
  readonly trusted: readonly Certificate[];
  /** Called only when a certificate must be issued. What it returns in place of a signer goes to the caller. */
  readonly signer: () => Signer | Fault;
}

/** Returns `stored` itself until it is due. Renewal keeps the key and subject; an unreadable pair is replaced whole. */
export function ensureCa(wanted: Wanted, stored: KeyPair | undefined, context: Context): KeyPair {
  const parsed = parseSigner(stored?.certificate, stored?.key);
  const signer = 'signer' in parsed ? parsed.signer : undefined;
  if (stored && signer && !context.passed(renewalTime(signer.certificate, wanted))) return stored;
  const request = { ...wanted, ...validity(wanted, context) };
  return context.once(`ca ${JSON.stringify([wanted, stored?.certificate])}`, () =>
    signer ? renewCa(signer, request) : issueCa(request),
  );
}

/**
 * Returns `stored` itself while it is trusted, has the right key and names, and is not due; else a pair with a new key.
 * It is never renewed into one that would end no later: under a CA that is about to expire, that would never stop.
 */
export function ensureLeaf<Fault extends { readonly reason: string } = never>(
  wanted: WantedLeaf,
  stored: KeyPair | undefined,
  authority: Authority<Fault>,
  context: Context,
): KeyPair | Fault {
  const chain = parseBundle(stored?.certificate);
  const [leaf] = chain;
  const isSound = leaf && keyFits(leaf, stored?.key) && namesFit(leaf, wanted) && chainsTo(chain, authority.trusted);
  const canStay = (cas: readonly Certificate[]): boolean => {
    if (!isSound) return false;
    const endsLaterFrom = +leaf.notAfter - wanted.lifetimeMs + 1000;
    const due = new Date(Math.max(+renewalTime(leaf, wanted), endsLaterFrom));
    return cas.every(({ notAfter }) => notAfter <= leaf.notAfter) || !context.passed(due);
  };
  if (stored && canStay(authority.trusted)) return stored;
  const signer = authority.signer();
  if ('reason' in signer) return signer;
  if (stored && canStay([signer.certificate])) return stored;
  return context.once(`leaf ${JSON.stringify([wanted, signer.certificate.pem, stored?.certificate])}`, () =>
    issueLeaf(signer, { ...wanted, ...validity(wanted, context) }),
  );
}

/** When three quarters of the time from its issue to its end have passed. That is well after it is due for renewal. */
export function lastQuarterOf({ notBefore, notAfter }: Validity): Date {
  return new Date(+notAfter - Math.max(+notAfter - +notBefore - BACKDATE_MS, 0) / 4);
}

function namesFit(leaf: Certificate, wanted: WantedLeaf): boolean {
  const { dnsNames = [], ipAddresses = [], mayLack = [], mayHaveOthers = false } = wanted;
  const lacking = (kind: keyof Names): string[] =>
    wanted[kind]?.filter((name) => !hasNames(leaf, { [kind]: [name] })) ?? [];
  const missing = [...lacking('dnsNames'), ...lacking('ipAddresses')];
  const found = [...dnsNames, ...ipAddresses].filter((name) => !missing.includes(name));
  const present = new Set(found.map(canonicalAddress)).size;
  const hasOthers = new Set([...leaf.dnsNames, ...leaf.ipAddresses]).size > present;
  return missing.every((name) => mayLack.includes(name)) && (mayHaveOthers || !hasOthers);
}

/** Certificates do not record when they were issued, and not all are backdated, so that is worked out from the end. */
export function renewalTime(
  { notBefore, notAfter }: Validity,
  { lifetimeMs, renewBeforeMs }: Pick<Wanted, 'lifetimeMs' | 'renewBeforeMs'>,
): Date {
  const issued = Math.min(Math.max(+notAfter - lifetimeMs, +notBefore), +notBefore + BACKDATE_MS);
  return new Date(+notAfter - (renewBeforeMs ?? (+notAfter - issued) / 3));
}

function validity({ lifetimeMs }: Wanted, { now }: Context): Validity {
  return { notBefore: new Date(+now - BACKDATE_MS), notAfter: new Date(+now + lifetimeMs) };
}
