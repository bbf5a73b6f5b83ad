// Operators of ours that OLM installed.
import { nameOf } from '@flotilla/runtime/internal';
import type { Settings } from '../settings.ts';

export function isFromOlm({ deployment }: Settings): boolean {
  return deployment?.spec?.template.metadata?.annotations?.['olm.targetNamespaces'] !== undefined;
}

/** A sentence for each install of one operator by OLM that overlaps one by other means. Selectors are taken to part them. */
export function rivalries(installations: readonly Settings[]): string[] {
  const meet = (one: Settings, other: Settings): boolean =>
    !(one.selector && other.selector) &&
    (one.namespaces.length * other.namespaces.length === 0 ||
      one.namespaces.some((namespace) => other.namespaces.includes(namespace)));
  const named = ({ deployment }: Settings): string => (deployment ? nameOf(deployment) : '');
  return installations
    .filter(isFromOlm)
    .flatMap((one) =>
      installations
        .filter((other) => !isFromOlm(other) && meet(one, other))
        .map((other) => `OLM's ${named(one)} and ${named(other)} serve the same resources. Uninstall one of the two.`),
    );
}
