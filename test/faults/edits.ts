// What other people and programs do to a child.
import { isList, isRecord, valueAt, withValueAt } from '@flotilla/json';
import type { AnyObj } from '../harness/index.ts';
import { dataOf } from './state.ts';

const POD = '/spec/template/spec';
const CONTAINER = `${POD}/containers/0`;

/** The value at a JSON pointer. */
function at(object: unknown, pointer: string): unknown {
  const step = (value: unknown, key: string): unknown => (isList(value) ? value[Number(key)] : valueAt(value, [key]));
  return pointer.split('/').slice(1).reduce(step, object);
}

/** A JSON patch of something that the operator set. */
export function vandalism(child: AnyObj): object[] {
  const set = (path: string, value: unknown): object[] => [{ op: 'add', path, value }];
  const [key] = Object.keys(dataOf(child));
  if (child.apiVersion === 'apps/v1') return set(`${CONTAINER}/image`, 'vandal');
  if (child.kind === 'Service') return set('/spec/selector', { vandal: 'yes' });
  if (child.kind === 'ConfigMap' && key !== undefined) return set(`/data/${key}`, 'vandal');
  if (child.kind === 'Role') return set('/rules', []);
  if (child.kind.endsWith('RoleBinding')) return set('/subjects', []);
  return set('/metadata/ownerReferences', []);
}

/** The child as the Go operators write it: whole, with the same owner, and with none of our labels or annotations. */
export function replacement(child: AnyObj): object {
  const { name, namespace, ownerReferences, finalizers } = child.metadata;
  const whole = { ...child, metadata: { name, namespace, ownerReferences, finalizers }, status: undefined };
  const containers = at(child, `${POD}/containers`);
  if (!isList(containers)) return whole;
  const changed = containers.filter(isRecord).map((container) => ({ ...container, image: 'rival' }));
  return withValueAt(whole, ['spec', 'template', 'spec', 'containers'], changed);
}

/**
 * JSON patches of the child's keyed lists, by name. After most of them the API server refuses a plain apply, as the
 * edited field then stands beside ours.
 */
export function listEdits(child: AnyObj): Record<string, object[]> {
  const edits: Record<string, object[]> = {};
  const offer = (name: string, needs: string, ...patch: object[]): void => {
    if (at(child, needs) !== undefined) edits[name] = patch;
  };
  const remove = (path: string): object => ({ op: 'remove', path });
  const set = (path: string, value: unknown): object => ({ op: 'add', path, value });

  offer('another number for a port', '/spec/ports/0', set('/spec/ports/0/port', 4242));
  offer('a port removed', '/spec/ports/1', remove('/spec/ports/0'));
  offer(
    'another number for a named port',
    `${CONTAINER}/ports/0/name`,
    set(`${CONTAINER}/ports/0/containerPort`, 4242),
  );
  offer('a mount removed', `${CONTAINER}/volumeMounts/0`, remove(`${CONTAINER}/volumeMounts/0`));
  const [variable, probe, volume] = [`${CONTAINER}/env/0`, `${CONTAINER}/livenessProbe`, `${POD}/volumes/0`];
  const replace = (path: string, value: object): object => ({
    op: 'replace',
    path,
    value: { name: at(child, `${path}/name`), ...value },
  });
  const source = { valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } };
  offer('another source for a variable', `${variable}/value`, replace(variable, source));
  offer('another source for a volume', volume, replace(volume, { hostPath: { path: '/mnt' } }));
  offer(
    'another type of probe',
    `${probe}/httpGet`,
    remove(`${probe}/httpGet`),
    set(`${probe}/tcpSocket`, { port: 1 }),
  );
  return edits;
}

interface ForeignItem {
  /** The JSON pointer of the list. */
  readonly list: string;
  readonly item: object;
  indexIn(child: AnyObj): number;
}

/** An item of someone else's for one of the child's keyed lists. */
export function foreignItem(child: AnyObj): ForeignItem | undefined {
  const [list, item] =
    child.apiVersion === 'apps/v1'
      ? [`${POD}/containers`, { name: 'foreign', image: 'sidecar' }]
      : ['/spec/ports', { name: 'foreign', port: 4343 }];
  const names = (object: AnyObj): unknown[] => [at(object, list)].flat().map((one) => at(one, '/name'));
  // A Service with several ports must name them all.
  if (names(child).includes(undefined)) return undefined;
  return { list, item, indexIn: (object) => names(object).indexOf('foreign') };
}

/** What a backup tool keeps of an object: no uid, owner, allocated address or status. */
export function asNew(object: AnyObj): AnyObj {
  const { name, namespace, labels, annotations, finalizers } = object.metadata;
  const dropped = (key: string, value: unknown): unknown => (key.startsWith('clusterIP') ? undefined : value);
  const spec: unknown = object.spec && JSON.parse(JSON.stringify(object.spec, dropped));
  return { ...object, metadata: { name, namespace, labels, annotations, finalizers }, spec, status: undefined };
}
