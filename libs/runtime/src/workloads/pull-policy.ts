import { isList, isRecord, valueAt, withValueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import { isWorkload } from './decoration.ts';

const CONTAINER_LISTS = ['containers', 'initContainers'].map((list) => ['spec', 'template', 'spec', list]);

/**
 * Spells out the pull policy that the server would give each container. The server works it out from the image only
 * when the container is added, so a workload that moved to or from `latest` would keep the policy of its first image.
 */
export function withPullPolicies(child: Obj): Obj {
  if (!isWorkload(child)) return child;
  return CONTAINER_LISTS.reduce((workload, path) => {
    const containers = valueAt(workload, path);
    return isList(containers) ? { ...workload, ...withValueAt(workload, path, containers.map(withPolicy)) } : workload;
  }, child);
}

function withPolicy(container: unknown): unknown {
  if (!isRecord(container) || typeof container.image !== 'string') return container;
  const [name = '', digest] = container.image.split('@');
  const tag = /:([^:/]+)$/.exec(name)?.[1] ?? (digest === undefined ? 'latest' : undefined);
  return { ...container, imagePullPolicy: container.imagePullPolicy ?? (tag === 'latest' ? 'Always' : 'IfNotPresent') };
}
