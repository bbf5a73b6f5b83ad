// One applier often serves many applications. This leaves out of its settings what is plainly another's.
import { isList, isRecord } from '@flotilla/json';
import { APIS, OPERATORS } from '../operators.ts';
import { APPLIER_KINDS, fromTop } from '../repository/appliers.ts';
import type { SourceFile } from '../repository/source-file.ts';
import { textAt } from '../repository/wrappers.ts';

const OUR_KINDS = APIS.map(({ kind }) => kind.toLowerCase());
const PATCHED = new Set([...OUR_KINDS, ...APPLIER_KINDS, 'secret', 'configmap', 'namespace']);
const NAMES_OPERATOR = new RegExp(['flotilla', ...OPERATORS.map(({ name }) => name)].join('|'));

/** `resources` gives the text of our resources. */
export function ourPart(value: unknown, resources: () => string, key = ''): unknown {
  if (typeof value === 'string') return key === 'path' ? fromTop(value) : value;
  if (isRecord(value)) {
    const fields = Object.entries(value).map(([name, inner]) => [name, ourPart(inner, resources, name)] as const);
    return Object.fromEntries(fields.filter(([, inner]) => !isEmpty(inner)));
  }
  if (!isList(value)) return value;
  const isOurs = (item: unknown): boolean => {
    if (NAMES_OPERATOR.test(JSON.stringify(item))) return true;
    if (key === 'images') return resources().includes(imageName(item));
    if (key === 'patches') return mayPatchOurs(item);
    return key !== 'sources' || textAt(item, 'chart') === undefined;
  };
  return value.filter(isOurs).map((item) => ourPart(item, resources));
}

const isEmpty = (value: unknown): boolean =>
  value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);

/** Flux has a map for each, and Argo CD `NAME=IMAGE:TAG`. */
const imageName = (item: unknown): string =>
  textAt(item, 'name') ?? (typeof item === 'string' ? item.replace(/[=@].*|:[^/]*$/, '') : '');

/** Of a patch that names no operator. One of all HelmReleases may still reach an operator's. */
function mayPatchOurs(patch: unknown): boolean {
  const text = textAt(patch, 'patch') ?? '';
  const kind = (textAt(patch, 'target.kind') ?? /^kind: *(\w+)/m.exec(text)?.[1])?.toLowerCase();
  if (kind === undefined || !/^\w+$/.test(kind)) return true;
  if (kind === 'helmrelease')
    return textAt(patch, 'target.kind') !== undefined && textAt(patch, 'target.name') === undefined;
  return PATCHED.has(kind);
}

/** As in the file that Argo CD's Image Updater writes. */
export function setsOnlyOtherImages({ text }: SourceFile, resources: () => string): boolean {
  const [, list] = /^\s*kustomize:\s*images:((?:\s*- +\S+)+)\s*$/.exec(text) ?? [];
  return list !== undefined && isEmpty(ourPart({ images: list.split(/\s*- +/).filter(Boolean) }, resources));
}
