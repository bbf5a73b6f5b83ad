import { readFileSync } from 'node:fs';
import { groupOf } from '@flotilla/kube-client';
import type { Operator } from '@flotilla/runtime';

/** A merge patch for Argo CD's ConfigMap `argocd-cm`. An operator reports on the first of its kinds. */
export function healthChecks(operators: readonly Operator[]): object {
  const script = (file: string): string => readFileSync(new URL(file, import.meta.url), 'utf8');
  const keys = operators
    .flatMap(({ apis }) => apis.slice(0, 1))
    .map(({ apiVersion, kind }) => `resource.customizations.health.${groupOf(apiVersion)}_${kind}`);
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'argocd-cm' },
    data: {
      ...Object.fromEntries(keys.map((key) => [key, script('health.lua')])),
      'resource.customizations.health.argoproj.io_Application': script('application-health.lua'),
    },
  };
}
