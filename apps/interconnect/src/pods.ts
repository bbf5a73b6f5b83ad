import type { Context } from '@flotilla/runtime';
import { RouterPod } from './kinds.ts';
import type { Mesh } from './mesh.ts';

export const routerPods = ({ namespace, labels }: Mesh, context: Context): readonly RouterPod[] =>
  context.list(RouterPod, { namespace, labels });

/** The scheduler's message, if it has found no node for the pod. */
export function whyUnschedulable({ metadata, status }: RouterPod): string | undefined {
  const condition = status?.conditions?.find(
    ({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable',
  );
  return metadata.deletionTimestamp ? undefined : condition && (condition.message ?? '');
}

/** Whether a pod waits for a node on which no other router runs. */
export const waitsForFreeNode = (pod: RouterPod): boolean => whyUnschedulable(pod)?.includes('anti-affinity') ?? false;
