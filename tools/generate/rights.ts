// The data from which charts/common/templates/_rbac.tpl makes roles.
import { groupOf, type PolicyRule } from '@flotilla/kube-client';
import { grantsOf, mergeRules, type Grant, type Scope } from '@flotilla/manifests/generate';
import type { Controller, Operator } from '@flotilla/runtime';
import type { Chart } from './charts.ts';

/** Which chart values are set, that is, true or not empty. */
type When = Readonly<Record<string, boolean>>;

interface Place {
  readonly scope: 'cluster' | 'watched' | 'operator' | 'namespace' | 'value';
  /** The namespace, or the chart value that holds one or several. */
  readonly name?: string;
  readonly when?: When;
}

export interface Rights {
  readonly operator: readonly (Place & { readonly rules: readonly PolicyRule[] })[];
  readonly view: readonly PolicyRule[];
  readonly edit: readonly PolicyRule[];
  /** What a namespace's admin must hold to give the operator its Role. */
  readonly admin: readonly PolicyRule[];
  /** Whether the resources that it serves have a namespace. */
  readonly namespaced: boolean;
  /** Why it cannot work on rights in namespaces alone. */
  readonly needsCluster?: string;
}

/** An operator finds other releases of its chart by their RoleBindings. */
const OTHER_RELEASES = (['watched', 'operator'] as const).map((scope) => ({
  scope,
  rule: { apiGroups: ['rbac.authorization.k8s.io'], resources: ['rolebindings'], verbs: ['list', 'watch'] },
}));

const placeholder = (value: string): string => `placeholder-${value.toLowerCase()}`;

export function controllersOf(operator: Operator, flags: object = {}): readonly Controller[] {
  return operator.controllers(operator.flags.parse(flags));
}

export function rightsOf(operator: Operator, chart: Chart): Rights {
  const resources = (apis: Operator['apis'], verbs: readonly string[]): PolicyRule[] =>
    mergeRules(
      apis.map(({ apiVersion, plural, definition }) => ({
        apiGroups: [groupOf(apiVersion)],
        resources: definition.scale ? [plural, `${plural}/scale`] : [plural],
        verbs,
      })),
    );
  const own = operatorRights(operator, chart);
  const clusterWide = own.filter(({ scope }) => scope === 'cluster').flatMap(({ rules }) => rules);
  const kinds = new Set(clusterWide.flatMap((rule) => rule.resources).map((name) => name.replace(/\/.*/, '')));
  const needsCluster = `The ${operator.name} operator needs cluster-wide rights on ${[...kinds].sort().join(', ')}, so a cluster administrator has to install it.`;
  // Whoever writes a resource directs the operator's rights, and `edit` is meant to reach one namespace.
  const editable = chart.adminsOnly === true || kinds.size > 0 ? [] : operator.apis;
  return {
    namespaced: operator.apis[0]?.namespaced ?? true,
    ...(kinds.size > 0 && { needsCluster }),
    operator: own,
    admin: kinds.size > 0 ? [] : mergeRules(own.flatMap(({ rules }) => rules)),
    view: resources(operator.apis, ['get', 'list', 'watch']),
    edit: resources(editable, ['create', 'update', 'patch', 'delete', 'deletecollection']),
  };
}

/** The operator's rules in these scopes, while all namespaces are watched and only the chart values in `set` are set. */
export function rulesIn({ operator }: Rights, scopes: readonly Place['scope'][], set: readonly string[]): PolicyRule[] {
  const holds = (when: When = {}): boolean => Object.entries(when).every(([value, is]) => set.includes(value) === is);
  return mergeRules(operator.flatMap(({ scope, when, rules }) => (scopes.includes(scope) && holds(when) ? rules : [])));
}

/** Asks the operator for its needs under each setting of the values, and notes which of them each right depends on. */
function operatorRights(operator: Operator, chart: Chart): Rights['operator'] {
  const inputs = Object.entries(chart.rightsDependOn ?? {});
  const switches = inputs.filter(([, { type }]) => type !== 'namespace').map(([value]) => value);

  const grantsWhen = (when: When): Grant[] => {
    const flags = inputs.map(([value, { flag, type }]) => {
      const name = placeholder(value);
      return [flag, { namespace: name, namespaces: when[value] ? [name] : [], boolean: when[value] }[type]] as const;
    });
    return [...grantsOf(controllersOf(operator, Object.fromEntries(flags))), ...OTHER_RELEASES];
  };
  const holds = (grant: Grant, when: When): boolean => grantsWhen(when).some((other) => same(grant, other));
  const placeOf = (scope: Scope): Place => {
    if (typeof scope === 'string') return { scope };
    const value = inputs.find(([name]) => placeholder(name) === scope.namespace)?.[0];
    return value ? { scope: 'value', name: value } : { scope: 'namespace', name: scope.namespace };
  };

  const settings = combinations(switches);
  const placed = settings.flatMap((setting) =>
    grantsWhen(setting).map((grant) => {
      const matters = ([value]: [string, boolean]): boolean =>
        settings.some((other) => holds(grant, other) !== holds(grant, { ...other, [value]: !other[value] }));
      const when = Object.entries(setting).filter(matters);
      // With all namespaces watched, a second grant in one of them would add nothing.
      if (typeof grant.scope !== 'string' && holds({ ...grant, scope: 'watched' }, setting)) {
        when.push(['watchNamespaces', true]);
      }
      const place = { ...placeOf(grant.scope), ...(when.length > 0 && { when: Object.fromEntries(when) }) };
      return { place, rule: grant.rule };
    }),
  );
  const places = new Map(placed.map(({ place }) => [JSON.stringify(place), place]));
  return [...places]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([, place]) => ({
      ...place,
      rules: mergeRules(placed.filter((each) => same(each.place, place)).map(({ rule }) => rule)),
    }));
}

function same(a: object, b: object): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function combinations([first, ...rest]: readonly string[]): When[] {
  if (first === undefined) return [{}];
  return combinations(rest).flatMap((others) => [false, true].map((set) => ({ [first]: set, ...others })));
}
