import { hash, type Labels, type Obj } from '@flotilla/runtime';
import { StatefulSet, type PodTemplateSpec } from '@flotilla/runtime/kinds';
import type { OwnPod } from './handshake.ts';
import { childMetadata, labels, statefulSetName } from './names.ts';
import { numberOf } from './values.ts';

const TEMPLATE_HASH = 'flotilla.io/template-hash';
/** A copy of the pod label, from which an edit of that label is repaired. After a comma, the version before's hash. */
const TEMPLATE_VERSION = 'flotilla.io/template-version';

export interface Workload {
  readonly annotations: Labels;
  readonly replicas: number;
  readonly template: PodTemplateSpec;
  /** The image reads this file only as it starts, so a change of it is a new version. */
  readonly globalVrouter: string | undefined;
}

export function statefulSet(resource: Obj, workload: Workload, stored: StatefulSet | undefined): StatefulSet {
  const { replicas, template, globalVrouter } = workload;
  const wanted = hash({ template, globalVrouter });
  const [number, before] = versionFor(wanted, stored);
  const version = String(number);
  return StatefulSet.of({
    metadata: {
      ...childMetadata(resource, statefulSetName(resource)),
      annotations: {
        ...workload.annotations,
        [TEMPLATE_HASH]: wanted,
        [TEMPLATE_VERSION]: before ? `${version},${before}` : version,
      },
    },
    spec: {
      replicas,
      selector: { matchLabels: labels(resource) },
      serviceName: 'provisionmanager',
      podManagementPolicy: 'Parallel',
      template: { ...template, metadata: { ...template.metadata, labels: { ...template.metadata?.labels, version } } },
    },
  });
}

function versionFor(wanted: string, stored: StatefulSet | undefined): [version: number, hashBefore?: string] {
  const { [TEMPLATE_HASH]: last = wanted, [TEMPLATE_VERSION]: noted = '' } = stored?.metadata.annotations ?? {};
  const [number, before] = noted.split(',');
  const running = numberOf(versionOf(stored));
  const current = numberOf(number) ?? running ?? 1;
  // In a staged restart the annotations are stored before the template is. Undoing that change must restart nothing.
  const isWaiting = before !== undefined && running !== undefined && running < current;
  if (isWaiting && wanted === before) return [running];
  // A further change gets a version of its own, or an edit of the vRouter settings would wait along with the first.
  return last === wanted ? [current, before] : [current + 1, isWaiting ? before : last];
}

export function versionOf(workload: StatefulSet | undefined): string | undefined {
  return workload?.spec?.template.metadata?.labels?.version;
}

/** Whether storing `wanted` would replace the pods of `stored`. */
export function replacesPods(stored: StatefulSet, wanted: StatefulSet): boolean {
  return awaitsAdoption(stored) || versionOf(stored) !== versionOf(wanted);
}

/** Whether it is still as the Go operator wrote it. */
export function awaitsAdoption({ metadata: { annotations = {} } }: StatefulSet): boolean {
  return !(TEMPLATE_HASH in annotations || TEMPLATE_VERSION in annotations);
}

export function isUp(workload: StatefulSet | undefined, pods: readonly OwnPod[]): boolean {
  return (workload?.status?.readyReplicas ?? 0) > 0 || pods.some(({ pod }) => pod.status?.phase === 'Running');
}
