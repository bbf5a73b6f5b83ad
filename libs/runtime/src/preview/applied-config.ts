// What `kubectl apply` makes of a Secret or a ConfigMap.
import { canonicalJson, isRecord, parseJson, valueAt } from '@flotilla/json';
import type { FieldSet, Obj } from '@flotilla/kube-client';
import { ConfigMap, Secret } from '@flotilla/kube-client/kinds';
import { LAST_APPLIED } from './display.ts';

export type Config = Secret & ConfigMap;
type Data = Readonly<Record<string, string>>;

const MAPS = ['data', 'binaryData'] as const;

export const isConfig = (object: Obj): object is Config => Secret.is(object) || ConfigMap.is(object);

/**
 * A stored key that `manifest` lacks stays, unless the last applied manifest had it. One that came from `stringData`
 * always stays, since the server has no such field to remove it from. `manifest` has the metadata to store.
 */
export function withStoredData(manifest: Config, live: Config | undefined): Config {
  const last = parseJson(live?.metadata.annotations?.[LAST_APPLIED] ?? '');
  function merged(field: (typeof MAPS)[number]): Data | undefined {
    const applied = valueAt(last, [field]);
    const isDropped = (key: string): boolean => isRecord(applied) && (!manifest[field] || Object.hasOwn(applied, key));
    const isBytes = field === 'binaryData' || manifest.kind === Secret.kind;
    const entries = [
      ...Object.entries(live?.[field] ?? {}).filter(([key]) => !isDropped(key)),
      // The server stores bytes, so a line break in the base64 is no change.
      ...Object.entries(manifest[field] ?? {}).map(([key, text]): [string, string] => [
        key,
        isBytes ? Buffer.from(text, 'base64').toString('base64') : text,
      ]),
    ];
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  const data = { data: merged('data'), binaryData: merged('binaryData') };
  const managedFields = live?.metadata.managedFields?.map((entry) => ({
    ...entry,
    fieldsV1: MAPS.reduce((fields, map) => unchanged(fields, `f:${map}`, live[map], data[map]), entry.fieldsV1 ?? {}),
  }));
  return {
    ...manifest,
    ...data,
    metadata: { ...manifest.metadata, managedFields },
    type: manifest.type ?? live?.type ?? (manifest.kind === Secret.kind ? 'Opaque' : undefined),
    immutable: manifest.immutable ?? live?.immutable,
  };
}

/** An edit takes a key from its manager, which is how an operator notices the edit of a child. */
function unchanged(fields: FieldSet, step: string, before: Data = {}, after: Data = {}): FieldSet {
  const keys = Object.entries(fields[step] ?? {}).filter(([key]) => before[key.slice(2)] === after[key.slice(2)]);
  const others = Object.entries(fields).filter(([name]) => name !== step);
  return Object.fromEntries(keys.length > 0 ? [...others, [step, Object.fromEntries(keys)] as const] : others);
}

const dataOf = ({ data, binaryData }: Config): string => canonicalJson({ data, binaryData });

/** Whether a plan could tell the two apart. */
export function isSameConfig(one: Config, other: Config): boolean {
  const rest = ({ immutable, metadata: { labels, annotations } }: Config): string =>
    canonicalJson({ immutable, labels: { ...labels }, annotations: { ...annotations, [LAST_APPLIED]: '' } });
  return dataOf(one) === dataOf(other) && one.type === other.type && rest(one) === rest(other);
}

/** Why the server would refuse the update, if it would. */
export function refusalOfUpdate(live: Config, next: Config): string | undefined {
  if (live.type !== next.type) return 'its type cannot change';
  return live.immutable && (!next.immutable || dataOf(live) !== dataOf(next)) ? 'it is immutable' : undefined;
}
