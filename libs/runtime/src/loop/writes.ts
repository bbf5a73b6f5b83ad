import { compare, createChild, updateChild, type Wanted } from '@flotilla/apply';
import { keyOf, kindId } from '@flotilla/informers';
import { isRecord, valueAt } from '@flotilla/json';
import { ApiError, asError, type Obj, type Ref } from '@flotilla/kube-client';
import type { Problem } from '../authoring/plan.ts';
import { stalled, waiting } from '../authoring/problems.ts';
import type { Ledger } from './ledger.ts';
import type { Pass } from './pass.ts';

/** One request that a pass found to be due. */
export type Write = { readonly ref: Ref } & (
  | { readonly verb: 'create'; readonly wanted: Wanted; readonly request: string; readonly repair: boolean }
  | {
      readonly verb: 'update';
      readonly wanted: Wanted;
      readonly request: string;
      readonly repair: boolean;
      readonly live: Obj;
    }
  | { readonly verb: 'patch'; readonly merge: object; readonly live: Obj }
  | { readonly verb: 'delete'; readonly live: Obj }
);

export const idOf = (ref: Ref): string => `${kindId(ref.kind)} ${keyOf(ref)}`;

/** How messages name an object. The namespace shows only if it is not the resource's. */
export function titleOf({ kind, namespace, name }: Ref, resource: Obj | undefined): string {
  return namespace === undefined || namespace === resource?.metadata.namespace
    ? `${kind.kind} ${name}`
    : `${kind.kind} ${namespace}/${name}`;
}

/** What a verdict on applying `wanted` over `live` is about. Status changes are left out where the kind allows. */
export function subjectOf(wanted: Wanted, live: Obj | undefined): string {
  const { uid, generation, resourceVersion } = live?.metadata ?? {};
  return [wanted.hash, uid, generation ?? resourceVersion].join();
}

/** Sends a write, and puts the reply in the cache. */
export async function send({ services, owner, memory, reader }: Pass, write: Write, ledger: Ledger): Promise<void> {
  const { client, cache, manager } = services;
  const { ref } = write;
  if (write.verb === 'delete') {
    const { uid, resourceVersion } = write.live.metadata;
    await cache.learn(ref, () => client.delete(ref, { uid, resourceVersion }));
  } else if (write.verb === 'patch') {
    const own = valueAt(write.merge, ['metadata']);
    const metadata = { ...(isRecord(own) ? own : {}), resourceVersion: write.live.metadata.resourceVersion };
    cache.stored(reader, await client.patch(ref, { merge: { ...write.merge, metadata } }));
  } else {
    const target = { client, kind: ref.kind, manager, owner };
    const stored = await (write.verb === 'create'
      ? createChild(target, write.wanted)
      : updateChild(target, write.wanted, write.live));
    cache.stored(reader, stored);
    if (compare(write.wanted, stored, manager) === 'current') ledger.markCurrent(write.request, stored);
    // If admission has made it something that we do not recognise, applying it again would only do the same.
    else memory.heard(idOf(ref), { about: subjectOf(write.wanted, stored) });
  }
}

/** A `stalled` problem is the server's last word on this content; a `waiting` one is worth another try. */
export function explainFailure(write: Write, error: unknown, resource: Obj | undefined): Problem {
  const cause = withoutSecrets(asError(error).message, write);
  const message = `Cannot ${write.verb} ${titleOf(write.ref, resource)}: ${cause}`;
  if (!(error instanceof ApiError)) return waiting('WriteFailed', message);
  if (/admission webhook .* denied|ValidatingAdmissionPolicy/.test(cause)) return waiting('WriteDenied', message);
  const malformed = error.code === 500 && cause.includes('failed to create typed patch object');
  if (malformed || [400, 413, 422].includes(error.code)) return stalled('ChildRefused', message);
  return waiting(error.code === 403 ? 'WriteDenied' : 'WriteFailed', message);
}

/** A validation error or a webhook may quote what it was sent. */
function withoutSecrets(message: string, write: Write): string {
  const data =
    write.ref.kind.kind === 'Secret' && 'wanted' in write ? valueAt(write.wanted.object, ['data']) : undefined;
  const encoded = Object.values(isRecord(data) ? data : {}).filter((value) => typeof value === 'string');
  const secrets = encoded
    .flatMap((value) => [value, Buffer.from(value, 'base64').toString()])
    .filter(({ length }) => length >= 4);
  return secrets.reduce((text, secret) => text.replaceAll(secret, '(hidden)'), message);
}
