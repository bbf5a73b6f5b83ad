// What a workload's pod template was made from. It is stored on the workload, so that a later process can tell who
// caused a change. It is outside the applied hash, and so is never by itself a reason to write.
import { APPLIED_HASH, appliedFields, fieldsAt, ownedPart, type Wanted } from '@flotilla/apply';
import { hash, isRecord, parseJson, valueAt, withValueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { OUTSIDE, OWNER } from '@flotilla/owner-refs';
import * as z from 'zod';
import type { Expiry } from '../authoring/plan.ts';
import { TEMPLATE } from '../workloads/workload.ts';
import { imagesOf } from '../workloads/images.ts';

export const UPDATE_RECORD = 'flotilla.io/update-record';
/**
 * `<revision>.started`, then `<revision>.done`; a take-over has values of its own. A label, since an annotation would
 * raise a Deployment's generation.
 */
export const STAGED_UPDATE = 'flotilla.io/staged-update';

export type Phase = 'started' | 'done';

const digests = z.record(z.string(), z.string());
const schema = z.object({
  revision: z.string(),
  /** Digests: of the pod template, of the rest of the workload, and of each input. */
  template: z.string(),
  rest: z.string(),
  settings: digests,
  spec: digests,
  sources: z.array(z.string()),
  /** The digest in the pod template, and by title the certificates in it: those that the pods started with. */
  certificates: z
    .object({
      digest: z.hex().length(64),
      held: z.record(z.string(), z.object({ identity: z.string(), expires: z.int().min(0).max(8e15) })),
    })
    .optional(),
  images: z.record(z.string(), z.object({ image: z.string(), imagePullPolicy: z.string().optional() })),
  /** What the workload ran before the operator's last change of it. To go back there is a rollback. */
  previous: z.object({ revision: z.string(), template: z.string() }).optional(),
  startedAt: z.number().optional(),
  /** The last change of the pod template. It outlasts the Event that tells of it. */
  restart: z.object({ at: z.number(), causes: z.array(z.string()) }).optional(),
  /** Written while an update waits, which may leave the workload unhealthy for a moment. */
  waiting: z.boolean().optional(),
});
export type UpdateRecord = z.output<typeof schema>;

/** The operator's version and build, and the settings that can change a child. */
export interface Revision {
  readonly id: string;
  readonly settings: Readonly<Record<string, string>>;
}

/** A Secret or ConfigMap that went into a digest. */
export interface DigestSource {
  readonly title: string;
  readonly digest: string;
  /** Whether it is a ConfigMap that we write, so that a change of it may be the operator's own. */
  readonly derived: boolean;
  readonly certificate?: Expiry;
}

export const shortHash = (value: unknown): string => hash(value).slice(0, 8);

/** The keys of `settings` are how Events name them, such as `--router-image`. */
export function revisionOf(settings: Readonly<Record<string, unknown>>): Revision {
  const hashed = Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, shortHash(value)]));
  return { id: shortHash(hashed), settings: hashed };
}

/** Undefined if there is none, or someone has spoiled it. */
export function recordOf({ metadata }: Obj): UpdateRecord | undefined {
  const text = metadata.annotations?.[UPDATE_RECORD];
  return text === undefined ? undefined : schema.safeParse(parseJson(text)).data;
}

/** `used` are the digests in its pod template. */
export function recordFor(
  { lasting }: Wanted,
  revision: Revision,
  spec: unknown,
  used: readonly (readonly [digest: string, sources: readonly DigestSource[]])[],
): UpdateRecord {
  const template = valueAt(lasting, TEMPLATE);
  const { labels, annotations } = lasting.metadata;
  const ownAnnotations = Object.entries(annotations ?? {}).filter(
    ([key]) => ![APPLIED_HASH, OWNER, OUTSIDE].includes(key),
  );
  return {
    revision: revision.id,
    template: shortHash(template),
    rest: shortHash([labels, ownAnnotations, valueAt(withValueAt(lasting, TEMPLATE, undefined), ['spec'])]),
    settings: revision.settings,
    spec: specDigests(spec),
    sources: used.flatMap(([, sources]) => sources.map(({ digest }) => digest)),
    certificates: used.map(([digest, sources]) => certificatesIn(digest, sources)).find(Boolean),
    images: imagesOf(template),
  };
}

function certificatesIn(digest: string, sources: readonly DigestSource[]): UpdateRecord['certificates'] {
  const held = sources.flatMap(({ title, certificate }) => {
    const identity = certificate?.renewal?.identities[0];
    return certificate && identity ? [[title, { identity, expires: +certificate.expires }] as const] : [];
  });
  return held.length > 0 ? { digest, held: Object.fromEntries(held) } : undefined;
}

/** By paths such as `.deploymentPlan.size`, two levels deep. */
export function specDigests(spec: unknown): Record<string, string> {
  return Object.fromEntries(fieldsOf(spec, 2).map(([path, value]) => [path, shortHash(value)]));
}

/** A map with more keys than this is the user's data rather than a group of fields. */
const MAX_FIELDS = 32;

function fieldsOf(value: unknown, depth: number, path = ''): [path: string, value: unknown][] {
  if (depth === 0 || !isRecord(value) || (path !== '' && Object.keys(value).length > MAX_FIELDS))
    return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, depth - 1, `${path}.${key}`));
}

export function changedKeys(a: Readonly<Record<string, string>>, b: Readonly<Record<string, string>>): string[] {
  return Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);
}

/** The part of the stored pod template that is still ours. Undefined if we have never applied the workload. */
export function appliedTemplateOf(workload: Obj, manager: string): unknown {
  return ownedPart(fieldsAt(appliedFields(workload, manager), TEMPLATE), valueAt(workload, TEMPLATE));
}

export const workloadTitle = ({ kind, metadata }: Obj): string => `${kind} ${metadata.name}`;

export function phaseOf({ metadata }: Obj, revision: Revision): Phase | undefined {
  return (['started', 'done'] as const).find((phase) => metadata.labels?.[STAGED_UPDATE] === `${revision.id}.${phase}`);
}

/** `record` may be the stored text, to leave it exactly as it is. */
export function withRecord(wanted: Wanted, record: UpdateRecord | string, label?: string): Wanted {
  const text = typeof record === 'string' ? record : JSON.stringify(record);
  const { labels, annotations } = wanted.lasting.metadata;
  const metadata = {
    ...wanted.lasting.metadata,
    annotations: { ...annotations, [UPDATE_RECORD]: text },
    ...(label !== undefined && { labels: { ...labels, [STAGED_UPDATE]: label } }),
  };
  return { ...wanted, object: { ...wanted.object, metadata }, lasting: { ...wanted.lasting, metadata } };
}
