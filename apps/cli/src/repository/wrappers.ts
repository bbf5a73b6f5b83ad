// The objects inside a List, an OpenShift Template, an ACM Policy and the like.
import { isList, isRecord, valueAt } from '@flotilla/json';
import { groupOf } from '@flotilla/kube-client';
import { manifestsIn } from '@flotilla/runtime/internal';

type LineOf = (field?: string) => number;

export interface Inner {
  readonly value: unknown;
  readonly lineOf: LineOf;
  /** The outermost object around it, but for a List. */
  readonly wrapper?: string;
  /** Those of the Template that it is in. */
  readonly parameters?: ReadonlyMap<string, string | undefined>;
  /** Of the Policy that it is in, in lower case. */
  readonly compliance?: string;
}

/** By group and kind: the path of a list, and of the object in each of its items. */
const WRAPPERS = new Map<string, readonly [list: string, item?: string]>([
  ['template.openshift.io Template', ['objects']],
  [' Template', ['objects']],
  ['policy.open-cluster-management.io Policy', ['spec.policy-templates', 'objectDefinition']],
  ['policy.open-cluster-management.io ConfigurationPolicy', ['spec.object-templates', 'objectDefinition']],
  ['work.open-cluster-management.io ManifestWork', ['spec.workload.manifests']],
  ['hive.openshift.io SyncSet', ['spec.resources']],
  ['hive.openshift.io SelectorSyncSet', ['spec.resources']],
]);

export const typeOf = (value: unknown): string =>
  `${groupOf(textAt(value, 'apiVersion') ?? '')} ${textAt(value, 'kind') ?? ''}`;

export function textAt(value: unknown, path: string): string | undefined {
  const found = valueAt(value, path.split('.'));
  return typeof found === 'string' ? found : undefined;
}

/** The document itself, or all that it wraps. None has been checked. */
export function* unwrapped(outer: Inner): Generator<Inner> {
  for (const { value, lineOf } of manifestsIn(outer.value, outer.lineOf)) {
    const [list, key] = WRAPPERS.get(typeOf(value)) ?? [];
    const items = list === undefined ? undefined : valueAt(value, list.split('.'));
    if (!isList(items)) {
      yield { ...outer, value, lineOf };
      continue;
    }
    for (const [index, item] of items.entries()) {
      const path = `${String(list)}[${index}]${key === undefined ? '' : `.${key}`}`;
      yield* unwrapped({
        value: (key === undefined ? item : valueAt(item, [key])) ?? null,
        lineOf: (field) => lineOf(field ? `${path}.${field}` : path),
        wrapper: outer.wrapper ?? `${String(textAt(value, 'kind'))} ${textAt(value, 'metadata.name') ?? ''}`,
        parameters: list === 'objects' ? parametersOf(value) : outer.parameters,
        compliance: textAt(item, 'complianceType')?.toLowerCase() ?? outer.compliance,
      });
    }
  }
}

function parametersOf(template: unknown): Map<string, string | undefined> {
  const parameters = [valueAt(template, ['parameters'])].flat().filter(isRecord);
  const asText = (value: unknown): string | undefined =>
    typeof value === 'number' || typeof value === 'boolean' ? String(value) : textAt({ value }, 'value');
  return new Map(parameters.map(({ name, value }) => [String(name), asText(value)]));
}
