// `flotilla.io/restart` on a resource. A digest of it goes into the pod template, so the write that restarts the pods
// also records that they have been.
import { valueAt, withValueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';
import { RESTART } from '../authoring/annotations.ts';
import type { Applied } from '../authoring/plan.ts';
import { TEMPLATE } from '../workloads/workload.ts';
import { baselineOf } from './baseline.ts';
import { shortHash } from './update-record.ts';

const MARK = ['metadata', 'annotations', RESTART];

/** A digest of the request, unless the status shows it as handled. So an undone restart is not made again. */
export function openRequest(resource: Stored | undefined): string | undefined {
  const value = resource?.metadata.annotations?.[RESTART];
  const request = value ? shortHash(value) : undefined;
  return request === baselineOf(resource).restarted?.request ? undefined : request;
}

export function isRestartRequested(live: Obj | undefined, resource: Stored | undefined): boolean {
  const request = openRequest(resource);
  return request !== undefined && request !== valueAt(live, [...TEMPLATE, ...MARK]);
}

/** The stored mark stays when the annotation is removed, or that would restart the pods again. */
export function withRestartMark(child: Applied, live: Obj | undefined, resource: Stored | undefined): Applied {
  const mark = openRequest(resource) ?? valueAt(live, [...TEMPLATE, ...MARK]);
  if (mark === undefined) return child;
  return {
    ...child,
    apply: { ...child.apply, ...withValueAt(child.apply, [...TEMPLATE, ...MARK], mark) },
    tolerates: child.tolerates && withValueAt(child.tolerates, MARK, mark),
  };
}
