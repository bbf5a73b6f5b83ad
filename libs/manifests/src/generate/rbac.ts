import { groupOf, type KindInfo, type PolicyRule } from '@flotilla/kube-client';
import type { Rule, Use } from '../use.ts';

/** What a controller declares, as far as its rights depend on it. */
export interface Needs {
  readonly declaration: { readonly uses: readonly Use[]; readonly rules?: readonly Rule[] };
  readonly api?: KindInfo;
  readonly namespace?: string;
}

/** `watched` is the whole cluster or each of `--watch-namespaces`. `operator` is the operator's own namespace. */
export type Scope = 'cluster' | 'watched' | 'operator' | { readonly namespace: string };

export interface Grant {
  readonly scope: Scope;
  readonly rule: PolicyRule;
}

const READ = ['get', 'list', 'watch'];
const WRITES = { own: ['create', 'patch', 'delete'], create: ['create', 'patch'], patch: ['patch'] };
const VERB_ORDER = [...READ, 'create', 'update', 'patch', 'delete'];
const EVENTS = { apiGroups: ['events.k8s.io'], resources: ['events'], verbs: ['create', 'patch'] };
const READ_EVENTS = { apiGroups: [''], resources: ['events'], verbs: ['list', 'watch'] };
const LEASES = { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get', 'create', 'update'] };

/** Every right that the runtime needs to run these controllers. */
export function grantsOf(controllers: readonly Needs[]): Grant[] {
  const grants = controllers.flatMap((controller) => [
    ...resourceGrants(controller),
    ...controller.declaration.uses.map(useGrant),
    ...controller.declaration.uses.flatMap(refusalGrants),
    ...(controller.declaration.rules ?? []).map((rule) => ruleGrant(rule, controller)),
  ]);
  for (const { rule } of grants) {
    const words = [...rule.apiGroups, ...rule.resources, ...rule.verbs];
    const forbidden = words.find((word) => word.includes('*') || word === 'escalate');
    if (forbidden) throw new Error(`The rule for ${rule.resources.join(', ')} may not hold "${forbidden}"`);
  }
  return [...grants, { scope: 'watched', rule: EVENTS }, { scope: 'operator', rule: LEASES }];
}

function resourceGrants({ api, namespace, declaration }: Needs): Grant[] {
  if (!api) return [];
  const scope = scopeOf(api, namespace);
  const ownsChildren = declaration.uses.some(({ access }) => access === 'own' || access === 'create');
  const grants: Grant[] = [
    // For its finalizer, and the runtime's annotations.
    { scope, rule: ruleFor(api, [...READ, 'patch']) },
    { scope, rule: ruleFor(api, ['patch'], '/status') },
    // Events about cluster-scoped objects are stored in `default`.
    { scope: api.namespaced ? scope : { namespace: 'default' }, rule: EVENTS },
  ];
  // OpenShift asks for this of whoever sets `blockOwnerDeletion`.
  return ownsChildren ? [...grants, { scope, rule: ruleFor(api, ['update'], '/finalizers') }] : grants;
}

function useGrant({ kind, access, only }: Use): Grant {
  const rule = ruleFor(kind, [...READ, ...(access ? WRITES[access] : [])]);
  if (!only?.name) return { scope: scopeOf(kind, only?.namespace), rule };
  // A Role cannot be installed in a namespace that does not exist yet.
  return { scope: only.namespace ? 'cluster' : scopeOf(kind), rule: { ...rule, resourceNames: [only.name] } };
}

/** Only Events tell why a StatefulSet or a DaemonSet cannot create its pods. */
function refusalGrants({ kind, access, only }: Use): Grant[] {
  const isWritten = access === 'own' || access === 'create';
  const isSilent = kind.apiVersion === 'apps/v1' && ['StatefulSet', 'DaemonSet'].includes(kind.kind);
  return isWritten && isSilent ? [{ scope: scopeOf(kind, only?.namespace), rule: READ_EVENTS }] : [];
}

function ruleGrant({ namespace, ...rule }: Rule, controller: Needs): Grant {
  if (namespace) return { scope: { namespace }, rule };
  return { scope: controller.api ? scopeOf(controller.api, controller.namespace) : 'watched', rule };
}

function scopeOf(kind: KindInfo, namespace?: string): Scope {
  if (!kind.namespaced) return 'cluster';
  return namespace ? { namespace } : 'watched';
}

function ruleFor(kind: KindInfo, verbs: readonly string[], subresource = ''): PolicyRule {
  return { apiGroups: [groupOf(kind.apiVersion)], resources: [kind.plural + subresource], verbs };
}

/** The same rights in a fixed order, with each resource named once. */
export function mergeRules(rules: readonly PolicyRule[]): PolicyRule[] {
  const single = rules.flatMap((rule) =>
    rule.apiGroups.flatMap((group) =>
      rule.resources.map((resource) => ({ ...rule, apiGroups: [group], resources: [resource] })),
    ),
  );
  const byResource = combine(single, ({ apiGroups, resources, resourceNames }) => [
    apiGroups,
    resources,
    resourceNames,
  ]);
  return combine(byResource, ({ apiGroups, verbs, resourceNames }) => [apiGroups, verbs, resourceNames]);
}

function combine(rules: readonly PolicyRule[], keyOf: (rule: PolicyRule) => unknown): PolicyRule[] {
  const groups = Map.groupBy(rules, (rule) => JSON.stringify(keyOf(rule)));
  return [...groups.keys()].toSorted().map((key) => {
    const all = (field: keyof PolicyRule): string[] =>
      [...new Set(groups.get(key)?.flatMap((rule) => rule[field] ?? []))].toSorted();
    const resourceNames = all('resourceNames');
    return {
      apiGroups: all('apiGroups'),
      resources: all('resources'),
      ...(resourceNames.length > 0 && { resourceNames }),
      verbs: all('verbs').toSorted((a, b) => VERB_ORDER.indexOf(a) - VERB_ORDER.indexOf(b)),
    };
  });
}
