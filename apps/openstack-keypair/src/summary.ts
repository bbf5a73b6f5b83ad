// What the cache keeps of every KeyPair, however large it is and however full the cache. Others are read only by this.
import { defineKind, type Context, type Obj, type ObjectOf } from '@flotilla/runtime';
import * as z from 'zod';
import { annotatedName } from './annotations.ts';
import { keyDigest } from './public-key.ts';
import { refusedLogins, type RefusedLogins } from './refused-logins.ts';

const Summaries = defineKind<{
  /** The name in Nova: that of the status, or else that of the annotation. */
  readonly name: string | undefined;
  /** False if only the annotation has the name, as during a restore. */
  readonly isInStatus: boolean;
  readonly userId: string | undefined;
  readonly region: string | undefined;
  /** The digests of the keys in the status. */
  readonly keys: readonly string[];
  /** As `credentialsName` gives it. */
  readonly credentials: string;
  readonly refusedLogins: RefusedLogins | undefined;
}>({ apiVersion: 'kupenstack.io/v1alpha1', kind: 'KeyPair', plural: 'keypairs', namespaced: true });

export type Summary = ObjectOf<typeof Summaries>;

// A stored KeyPair may fit no schema. A field that does not fit here is read as unset.
const short = z.string().max(256).optional().catch(undefined);
const key = z.string().optional().catch(undefined);
const credentialsRef = z.object({ secretName: short, cloudName: short });
const spec = z.object({ cloudCredentialsRef: credentialsRef.optional().catch({}) }).catch({});
const status = z
  .object({
    id: short,
    region: short,
    keyPairName: short,
    publicKey: key,
    previousPublicKey: key,
    refusedLogins: refusedLogins.optional().catch(undefined),
    conditions: z.array(z.unknown()).optional().catch(undefined),
  })
  .catch({});
const refusal = z.object({ reason: z.literal('AuthenticationFailed') });

export function summarize(keyPair: Obj & { readonly spec?: unknown; readonly status?: unknown }): Summary {
  const { name, namespace, uid } = keyPair.metadata;
  const stored = status.parse(keyPair.status);
  // A KeyPair that is paused or invalid keeps its record, though Keystone may have accepted the login since.
  const isRefused = stored.conditions?.some((condition) => z.validate(refusal, condition));
  return Summaries.of({
    metadata: { name, namespace, uid },
    name: stored.keyPairName ?? short.parse(annotatedName(keyPair)),
    isInStatus: stored.keyPairName !== undefined,
    userId: stored.id,
    region: stored.region,
    keys: [stored.publicKey, stored.previousPublicKey].filter((text) => text !== undefined).map(keyDigest),
    credentials: credentialsName(keyPair, spec.parse(keyPair.spec).cloudCredentialsRef),
    refusedLogins: isRefused ? stored.refusedLogins : undefined,
  });
}

export function credentialsName({ metadata }: Obj, ref: z.infer<typeof credentialsRef> | undefined): string {
  return ref ? [metadata.namespace, ref.secretName, ref.cloudName].join('/') : 'default';
}

const byName = (one: Obj): string | undefined => (Summaries.is(one) ? one.name?.toLowerCase() : undefined);
const byRefusal = (one: Obj): string | undefined =>
  Summaries.is(one) && one.refusedLogins ? one.credentials : undefined;

/** The other KeyPairs that have this name on record, in any letter case. */
export function namesakes(name: string, keyPair: Obj, context: Context): Summary[] {
  return context
    .listBy(Summaries, byName, name.toLowerCase())
    .filter(({ metadata }) => metadata.uid !== keyPair.metadata.uid);
}

/** The KeyPairs that name these credentials, and report that Keystone refuses them. */
export function refusedWith(credentials: string, context: Context): readonly Summary[] {
  return context.listBy(Summaries, byRefusal, credentials);
}
