// Which objects the console has, and which of them are to be deleted.
import { OWNER, type Applied, type Child, type Context, type Kind, type Obj } from '@flotilla/runtime';
import {
  ClusterRoleBinding,
  ConfigMap,
  Deployment,
  HorizontalPodAutoscaler,
  NetworkPolicy,
  Secret,
  Service,
  ServiceAccount,
  ServiceMonitor,
} from '@flotilla/runtime/kinds';
import type { Flags } from './flags.ts';
import { ClusterRole, ConsolePlugin } from './kinds.ts';
import { BESIDE, COPIED_FROM, IN_PLACE, MANAGED, MANAGED_LABEL, PLUGIN, type Names } from './names.ts';

interface NamedChild {
  readonly kind: Kind;
  readonly name: string;
  readonly optional?: boolean;
}

/** In NetObserv's place, we also clear up after an earlier time beside it. */
const nameSets = (flags: Flags): Names[] => (flags.besideNetobserv ? [BESIDE] : [IN_PLACE, BESIDE]);

/** Every child but the ConsolePlugin, the note of an inherited image, and the copies of certificates. */
export function fixedChildren(flags: Flags): NamedChild[] {
  return nameSets(flags).flatMap(({ app, binding, config, metrics, reader }) => [
    { kind: ServiceAccount, name: app },
    { kind: ClusterRoleBinding, name: binding },
    { kind: ClusterRoleBinding, name: reader },
    { kind: ClusterRole, name: reader },
    { kind: ConfigMap, name: config },
    { kind: NetworkPolicy, name: app },
    { kind: Deployment, name: app },
    { kind: Service, name: app },
    { kind: Service, name: metrics },
    { kind: HorizontalPodAutoscaler, name: app },
    { kind: ServiceMonitor, name: app, optional: true },
  ]);
}

/** An administrator has taken the object out of the operator's hands. */
export function isReleased(object: Obj): boolean {
  return object.metadata.labels?.[MANAGED_LABEL] === 'false';
}

/** Beside NetObserv, its console's file is only read, though it may still bear our annotation from a time in its place. */
export function isLeftToNetObserv(object: Obj, { besideNetobserv }: Flags): boolean {
  return besideNetobserv && object.kind === ConfigMap.kind && object.metadata.name === IN_PLACE.config;
}

/** False for an object that is still as NetObserv wrote it. */
export function isAdopted({ metadata }: Obj): boolean {
  return metadata.annotations?.[OWNER] !== undefined;
}

/** A child of ours that was released: the console goes on with it as it is. */
export function isReleasedChild(object: Obj | undefined, context: Context): boolean {
  if (!object || !isReleased(object)) return false;
  return context.owns({ ...object, metadata: { ...object.metadata, labels: {} } });
}

/** Marks an object as NetObserv's, and as wanted. */
export function managed(kind: Kind, object: Obj, after: readonly Child[], context: Context): Applied {
  const { name, namespace: home, labels } = object.metadata;
  return {
    apply: { ...object, metadata: { ...object.metadata, labels: { ...labels, ...MANAGED } } },
    foreign: isReleasedChild(context.peek(kind, name, home), context) ? 'use' : 'stall',
    // A copy holds only the keys that the spec names, also one from a backup.
    ownKeys: kind === Secret ? /./ : undefined,
    after,
  };
}

export function mayUseSecrets({ certificateNamespaces }: Flags, home: string): boolean {
  return certificateNamespaces.length === 0 || certificateNamespaces.includes(home);
}

/** The wanted children, and the removal of every other object of the console's. */
export function exactly(wanted: readonly Child[], home: string, flags: Flags, context: Context): Child[] {
  const remove = ({ kind, name }: NamedChild, after?: readonly Child[]): Child[] => {
    if (wanted.some((child) => isAbout(child, kind, name))) return [];
    const place = kind.namespaced ? home : undefined;
    const found = context.peek(kind, name, place);
    return found && context.owns(found) ? [{ remove: kind, name, namespace: place, after }] : [];
  };
  // NetObserv compares only a ConsolePlugin's port, so it would never repair one that points at our deleted Service.
  const plugin = removablePlugin(flags, context).flatMap((child) => remove(child));
  const others = [...fixedChildren(flags), ...storedCopies(home, flags, context)];
  return [...wanted, ...plugin, ...others.flatMap((child) => remove(child, plugin))];
}

export function isAbout(child: Child, kind: Kind, name: string): boolean {
  if ('patch' in child) return false;
  if ('apply' in child) return kind.is(child.apply) && child.apply.metadata.name === name;
  return ('keep' in child ? child.keep : child.remove) === kind && child.name === name;
}

export function storedCopies(namespace: string, flags: Flags, context: Context): NamedChild[] {
  const kinds = mayUseSecrets(flags, namespace) ? [ConfigMap, Secret] : [ConfigMap];
  return kinds.flatMap((kind) =>
    nameSets(flags)
      .flatMap(({ app }) => context.peekAll(kind, { namespace, labels: { ...MANAGED, app } }))
      .flatMap(({ metadata: { name, annotations } }) => (annotations?.[COPIED_FROM] ? [{ kind, name }] : [])),
  );
}

function removablePlugin(flags: Flags, context: Context): NamedChild[] {
  const theirs =
    flags.besideNetobserv && context.get(ConsolePlugin, PLUGIN)?.spec?.backend?.service?.name !== BESIDE.app;
  return theirs ? [] : [{ kind: ConsolePlugin, name: PLUGIN }];
}
