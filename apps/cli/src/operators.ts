// All that the command knows of the operators comes from their definitions.
/* eslint-disable @nx/enforce-module-boundaries -- nx forbids every import of an app, and this is the one file that may */
import { operator as consolePlugin } from '@flotilla/console-plugin/src/operator.ts';
import { operator as contrailProvisioner } from '@flotilla/contrail-provisioner/src/operator.ts';
import { operator as interconnect } from '@flotilla/interconnect/src/operator.ts';
import { groupOf, type KindInfo } from '@flotilla/kube-client';
import { operator as ocmAgent } from '@flotilla/ocm-agent/src/operator.ts';
import { operator as openstackKeypair } from '@flotilla/openstack-keypair/src/operator.ts';
/* eslint-enable @nx/enforce-module-boundaries */
import type { Api, Obj, Operator } from '@flotilla/runtime';
import { UsageError } from '@flotilla/runtime/internal';

export const OPERATORS: readonly Operator[] = [
  interconnect,
  contrailProvisioner,
  ocmAgent,
  openstackKeypair,
  consolePlugin,
];

export const APIS: readonly Api[] = OPERATORS.flatMap(({ apis }) => apis);

/** An operator's main kind, which is the first of its APIs. */
export interface FleetKind {
  readonly api: Api;
  readonly operator: Operator;
}

export const KINDS: readonly FleetKind[] = OPERATORS.flatMap((operator) =>
  operator.apis.slice(0, 1).map((api) => ({ api, operator })),
);

/** What the user named. Without a name, every resource of the kind. */
export interface Target extends FleetKind {
  readonly name?: string;
}

/** Reads `KIND/NAME…`, `KIND NAME…` or `KIND`, where a kind is spelt in any way that kubectl takes. */
export function parseTargets(args: readonly string[]): Target[] {
  const [first, ...names] = args;
  if (first === undefined) return [];
  if (!first.includes('/'))
    return names.length === 0 ? [kindNamed(first)] : names.map((name) => ({ ...kindNamed(first), name }));
  return args.map((arg) => {
    const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(arg) ?? [];
    if (kind === undefined) throw new UsageError(`"${arg}" is not of the form KIND/NAME`);
    return { ...kindNamed(kind), name };
  });
}

/** By its name, plural or short name, in any case, and perhaps with its group, or with its version and group. */
export function isSpellingOf({ apiVersion, kind, plural }: KindInfo, short: readonly string[], text: string): boolean {
  const [word = '', ...rest] = text.toLowerCase().split('.');
  const suffixes = ['', groupOf(apiVersion), `${apiVersion.replace(/.*\//, '')}.${groupOf(apiVersion)}`];
  return [kind.toLowerCase(), plural, ...short].includes(word) && suffixes.includes(rest.join('.'));
}

function kindNamed(text: string): FleetKind {
  const found = KINDS.find(({ api }) => isSpellingOf(api, api.definition.shortNames ?? [], text));
  if (found) return found;
  const kinds = KINDS.map(({ api }) => api.kind.toLowerCase()).join(', ');
  throw new UsageError(`"${text}" is not one of the kinds ${kinds}; name a resource as KIND/NAME`);
}

/** The arguments that name an object to this command, or to kubectl. */
export function argumentsFor({ kind, metadata: { name, namespace } }: Omit<Obj, 'apiVersion'>): string {
  return `${kind.toLowerCase()}/${name}${namespace === undefined ? '' : ` -n ${namespace}`}`;
}
