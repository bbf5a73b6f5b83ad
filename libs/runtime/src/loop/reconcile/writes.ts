// One write of a child: what it is, how it is sent, and what its failure means.
import { APPLIED_HASH, createChild, secretDataOf, updateChild, type Wanted } from '@flotilla/apply';
import type { Reader } from '@flotilla/informers';
import { hash, isRecord, valueAt } from '@flotilla/json';
import { ApiError, asError, type Obj, type Ref } from '@flotilla/kube-client';
import type { ObjectName, PlannedEvent } from '../../authoring/plan.ts';
import { DELETION, type Attempt } from '../resource/repair-throttle.ts';
import type { WriteFailure } from '../resource/write-back-off.ts';
import type { Dependencies } from './dependencies.ts';
import type { PlanRun } from './plan-run.ts';
import { idOf, titleOf } from './refs.ts';

export type Write = { readonly ref: Ref } & (
  | { readonly verb: 'create'; readonly wanted: Wanted; readonly live?: undefined }
  | {
      readonly verb: 'update';
      readonly wanted: Wanted;
      readonly live: Obj;
      /** Whether the stored object shows that someone else has changed what we applied. */
      readonly drifted: boolean;
      /** What has changed, should this restart a workload's pods. */
      readonly causes?: readonly string[];
      /** An Event to send once it is stored. */
      readonly notice?: PlannedEvent;
      readonly mayReplace?: boolean;
    }
  | { readonly verb: 'patch'; readonly merge: object; readonly live: Obj }
  | { readonly verb: 'delete'; readonly live: Obj; readonly isPruning?: boolean }
);

export const objectOf = ({ kind, name, namespace }: Ref): ObjectName => ({ kind: kind.kind, name, namespace });

/** The write as the back-off and the throttle know it. It is never stored, so it may stand for a Secret's data. */
export function attemptOf(write: Write): Attempt {
  const id = write.verb === 'patch' ? `${idOf(write.ref)} ${pathsIn(write.merge).join()}` : idOf(write.ref);
  return { id, fingerprint: fingerprintOf(write), version: versionOf(write, write.live) };
}

function pathsIn(merge: unknown): string[] {
  return Object.entries(isRecord(merge) ? merge : {}).flatMap(([key, inner]) => [key, ...pathsIn(inner)]);
}

/** Whether this is a patch of the resource itself, which is no child. */
export function isOfResource(write: Write, resource: Obj | undefined): boolean {
  return write.verb === 'patch' && resource !== undefined && write.live.metadata.uid === resource.metadata.uid;
}

function fingerprintOf(write: Write): string {
  if (write.verb === 'delete') return DELETION;
  if (write.verb === 'patch') return hash([write.live.metadata.uid, write.merge]);
  const { lasting, hash: applied } = write.wanted;
  // Data that is generated for a creation differs from one try to the next.
  return write.verb === 'create' ? applied : hash([applied, lasting.metadata.labels, secretDataOf(lasting)]);
}

/** Changes when someone else applies other content, but not with the status. */
export function versionOf({ verb }: Write, stored: Obj | undefined): string {
  if (!stored || verb === 'patch') return '';
  const { annotations, resourceVersion } = stored.metadata;
  return (stored.kind === 'Secret' ? resourceVersion : annotations?.[APPLIED_HASH]) ?? '';
}

/** What the server's answer to a write holds for. Changes of status are left out where the kind allows. */
export function contentOf(write: Write, stored: Obj | undefined = write.live): string {
  const { uid, generation, resourceVersion } = stored?.metadata ?? {};
  return [fingerprintOf(write), uid, generation ?? resourceVersion].join();
}

export interface Sent {
  /** Undefined after a delete. */
  readonly stored?: Obj;
  /** Other writers' fields that had to go. */
  readonly removed?: readonly string[];
}

/** Sends a write, and puts the reply in the cache. It fails with a 409 if the object is no longer as the plan saw it. */
export async function send(write: Write, run: PlanRun, reader: Reader, dependencies: Dependencies): Promise<Sent> {
  const { owner, reads } = run;
  const { client, cache, fieldManager: manager } = dependencies;
  const { ref } = write;
  if (write.verb === 'delete') {
    const { uid, resourceVersion } = write.live.metadata;
    await cache.refresh(ref, () => client.delete(ref, { uid, resourceVersion }));
    return {};
  }
  const target = { client, kind: ref.kind, manager, owner };
  let sent: Sent & { readonly stored: Obj };
  if (write.verb === 'update') sent = await updateChild(target, write.wanted, write.live);
  else if (write.verb === 'create') sent = { stored: await createChild(target, write.wanted) };
  // The resource may have been stored with fields that our CRD lacks.
  else sent = { stored: await client.patch(ref, guarded(write), { lenient: isOfResource(write, owner.resource) }) };
  const isDataCompared = 'wanted' in write && secretDataOf(write.wanted.lasting) !== undefined;
  cache.stored(reader, sent.stored, isDataCompared || reads.kindsRead.has(ref.kind.kind));
  return sent;
}

function guarded({ merge, live }: { readonly merge: object; readonly live: Obj }): { merge: object } {
  const own = valueAt(merge, ['metadata']);
  return {
    merge: { ...merge, metadata: { ...(isRecord(own) ? own : {}), resourceVersion: live.metadata.resourceVersion } },
  };
}

/** A write that the server finds invalid needs a person, unless its cause lies in the cluster and goes by itself. */
export function explainFailure(
  write: Write,
  error: unknown,
  resource: Obj | undefined,
  verb: string = write.verb,
): WriteFailure {
  const cause = withoutSecrets(asError(error).message, write);
  const about = {
    message: `Cannot ${verb} ${titleOf(write.ref, resource)}: ${cause}`,
    object: objectOf(write.ref),
  };
  const code = error instanceof ApiError ? error.code : 0;
  const isDenied = code === 403 || (code !== 0 && /admission webhook .* denied|ValidatingAdmissionPolicy/.test(cause));
  if (isDenied) return { state: 'waiting', reason: 'WriteDenied', ...about };
  const isMalformed = code === 500 && cause.includes('failed to create typed patch object');
  if (isMalformed || [400, 413, 422].includes(code)) return { state: 'stalled', reason: 'ChildRefused', ...about };
  return { state: 'waiting', reason: 'WriteFailed', ...about };
}

/** A validation error or a webhook may quote what it was sent. */
function withoutSecrets(message: string, write: Write): string {
  const sent =
    'wanted' in write ? write.wanted.object : { kind: write.live.kind, ...('merge' in write && write.merge) };
  const data = secretDataOf(sent);
  const secrets = Object.values(data ?? {})
    .filter((value) => typeof value === 'string')
    .flatMap((value) => [value, Buffer.from(value, 'base64').toString()])
    .filter(({ length }) => length >= 4);
  return secrets.reduce((text, secret) => text.replaceAll(secret, '(hidden)'), message);
}
