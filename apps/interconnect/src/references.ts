// The Secrets and ConfigMaps that a pod template names, other than as optional.
import { ConfigMap, Secret, type PodTemplateSpec } from '@flotilla/runtime/kinds';

export interface Reference {
  readonly kind: string;
  readonly name: string;
  readonly key?: string;
  readonly isForPulls?: boolean;
}

interface Selector {
  readonly name?: string;
  readonly optional?: boolean;
  readonly key?: string;
  readonly items?: readonly { readonly key: string }[];
}

export function referencesOf(template: PodTemplateSpec | undefined): Reference[] {
  const { volumes = [], containers = [], imagePullSecrets = [] } = template?.spec ?? {};
  const sources = volumes.flatMap(({ secret, configMap, projected }) => [
    { secret: secret && { ...secret, name: secret.secretName }, configMap },
    ...(projected?.sources ?? []),
  ]);
  const variables = containers.flatMap(({ env = [] }) => env.flatMap(({ valueFrom }) => valueFrom ?? []));
  return [
    ...sources.flatMap(({ secret, configMap }) => [...named(Secret.kind, secret), ...named(ConfigMap.kind, configMap)]),
    ...variables.flatMap((from) => [
      ...named(Secret.kind, from.secretKeyRef),
      ...named(ConfigMap.kind, from.configMapKeyRef),
    ]),
    ...imagePullSecrets.flatMap((one) => named(Secret.kind, one)).map((one) => ({ ...one, isForPulls: true })),
  ];
}

function named(kind: string, { name, optional, key, items }: Selector = {}): Reference[] {
  return name === undefined || optional ? [] : (items ?? [{ key }]).map((item) => ({ kind, name, key: item.key }));
}
