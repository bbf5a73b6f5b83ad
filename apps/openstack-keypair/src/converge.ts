// The next step towards the wanted key. Each step rests on what the one before it stored, so any can be repeated.
import { reconciling, stalled, waiting, type Context, type Outcome } from '@flotilla/runtime';
import { Secret } from '@flotilla/runtime/kinds';
import { OpenStackError, type Keypair } from 'openstack-client-ts';
import { problemOf, type View } from './account.ts';
import { annotatedName } from './annotations.ts';
import { MAX_INSTANCES, type KeyPair, type Status } from './api.ts';
import { deleteCall, failureOf, importCall } from './calls.ts';
import { isConfirmed, specKey, type Claim } from './claim.ts';
import { events } from './events.ts';
import { generatedName } from './names.ts';
import { sameKey } from './public-key.ts';
import type { Refused } from './refusal.ts';
import { keyIn, newSecret } from './secrets.ts';

export interface Situation extends View {
  readonly keyPair: KeyPair;
  readonly claim: Claim;
  readonly secrets: readonly Secret[];
  readonly refused: Refused | undefined;
}

export interface Step extends Outcome<Status> {
  /** Nova has the keypair, so the annotations may name it. */
  readonly publish?: boolean;
}

export function converge(situation: Situation, context: Context): Step {
  const { keyPair, claim, secrets, refused, nova } = situation;
  const found = nova.named(claim.name);
  if (refused) {
    // All that is left to do is to keep, or put back, the key from before the refused one.
    const before = refused === 'publicKey' && !sameKey(claim.publicKey, specKey(keyPair)) ? claim.publicKey : undefined;
    if (found) return confirm(situation, found, context);
    return before ? create(situation, before, context) : {};
  }
  const wanted = specKey(keyPair) ?? claim.publicKey ?? secrets.map(keyIn).find((key) => key !== undefined);
  if (!wanted && keyPair.spec.adopt)
    return { problems: [waiting('KeyPairNotFound', `Nova has no keypair ${claim.name} to adopt`)] };
  if (!wanted) return generate(keyPair, context);
  if (!found) return create(situation, wanted, context);
  return sameKey(found.publicKey, wanted)
    ? confirm(situation, found, context)
    : replace(situation, found, wanted, context);
}

/** Status and Nova hear of the key only from a later pass, which reads it from the stored Secret. */
function generate(keyPair: KeyPair, context: Context): Outcome<Status> {
  const name = generatedName(keyPair);
  if (context.peek(Secret, name)) {
    return { problems: [stalled('Conflict', `Secret ${name} exists and does not hold a key of this KeyPair`)] };
  }
  return {
    children: [newSecret(keyPair, context)],
    problems: [reconciling('Creating', `Storing a new private key in Secret ${name}`)],
  };
}

function create(situation: Situation, wanted: string, context: Context): Outcome<Status> {
  const { keyPair, claim, account, nova, refused } = situation;
  const { id, fingerprint } = keyPair.status ?? {};
  const before = claim.previousPublicKey ?? (fingerprint === undefined ? undefined : claim.publicKey);
  // Of two texts of one key, take the one that Nova is known to accept.
  const [publicKey, previousPublicKey] = before && sameKey(before, wanted) ? [before] : [wanted, before];
  const puttingBack = refused !== undefined && context.failed !== undefined;
  const repairing = id === nova.userId && !previousPublicKey && !claim.previousPublicKey && !puttingBack;
  const call = importCall(account, claim.name, publicKey, repairing ? events.repaired(claim.name) : undefined);
  const failure = failureOf(call, claim.name, account, context);
  return {
    status: { keyPairName: claim.name, publicKey, previousPublicKey },
    call,
    problems: failure && [failure],
    events: failure && [events.createFailed(failure)],
  };
}

function replace(situation: Situation, found: Keypair, wanted: string, context: Context): Outcome<Status> {
  const { claim, account } = situation;
  const previousPublicKey = recordedText(claim, found);
  const call = deleteCall(account, { name: claim.name, previousPublicKey });
  const failure = failureOf(call, claim.name, account, context);
  return {
    status: { keyPairName: claim.name, publicKey: wanted, previousPublicKey },
    call,
    problems: failure && [failure],
    events: failure && [events.deleteFailed(failure)],
  };
}

function confirm({ keyPair, claim, account, nova }: Situation, found: Keypair, context: Context): Step {
  const { name } = claim;
  const formerId = keyPair.status?.id;
  const record = { keyPairName: name, publicKey: recordedText(claim, found), previousPublicKey: undefined };
  // Consumers wait for `status.id`, and then read the annotation.
  if (annotatedName(keyPair) !== name && !formerId) {
    return { publish: true, status: record, problems: [reconciling('Creating', `Publishing the name ${name}`)] };
  }
  const status = { ...record, id: nova.userId, region: nova.region, fingerprint: found.fingerprint };
  const notices =
    formerId === nova.userId ? [] : [formerId ? events.ownerChanged(name, formerId) : events.created(name)];
  const servers = context.observe(account.servers, name);
  if ('error' in servers) {
    const forbidden = servers.error instanceof OpenStackError && servers.error.kind === 'unauthorized';
    if (forbidden) return { publish: true, status: { ...status, usage: { unknown: true } }, events: notices };
    const outdated = isConfirmed(keyPair, nova) ? {} : { usage: { unknown: true } };
    return {
      publish: true,
      status: { ...status, ...outdated },
      events: notices,
      problems: [problemOf(servers.error, account)],
    };
  }
  const instances = servers.value
    .filter(({ keyName, userId }) => keyName === name && userId === nova.userId)
    .map((server) => server.name)
    .sort()
    .slice(0, MAX_INSTANCES);
  const usage = instances.length > 0 ? { inUse: true, instances } : { inUse: false };
  return { publish: true, status: { ...status, usage }, events: notices };
}

function recordedText(claim: Claim, found: Keypair): string | undefined {
  return sameKey(claim.publicKey, found.publicKey) ? claim.publicKey : claim.previousPublicKey;
}
