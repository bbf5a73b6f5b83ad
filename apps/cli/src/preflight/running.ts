// Where the original runs, under whatever name.
import { valueAt } from '@flotilla/json';
import { hasLabels, type Obj } from '@flotilla/kube-client';
import { ConfigMap, DaemonSet, Deployment, Lease, Pod, StatefulSet } from '@flotilla/kube-client/kinds';
import { controllerOf } from '@flotilla/runtime';
import { nameOf, type Workload } from '@flotilla/runtime/internal';
import { isHeld, SKEW_MS } from '../cluster/installations.ts';
import { isImageOf, looksOriginal } from './recognize.ts';
import { target } from './shell.ts';
import type { Finding, Survey } from './survey.ts';

/** No node has this label. A DaemonSet cannot be scaled. */
const STOPPED = 'flotilla.io/stopped';

export interface Running {
  /** Stopped ones too. */
  readonly workloads: readonly Workload[];
  readonly pods: readonly Pod[];
  /** Leases that are held from outside the cluster, or by a pod that has only just gone. */
  readonly leases: readonly Lease[];
}

const isWorkload = (one: Obj): one is Workload => Deployment.is(one) || StatefulSet.is(one) || DaemonSet.is(one);

export async function findOriginal(survey: Survey): Promise<Running> {
  const { pods: signs } = survey.original;
  const locks = [Lease, ConfigMap].map((kind) => (signs.lock === undefined ? [] : survey.named(kind, signs.lock)));
  const lists = await Promise.all([
    ...[Deployment, StatefulSet, DaemonSet].map((kind) => survey.list({ kind })),
    survey.list({ kind: Pod, fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' }),
    ...locks.map((list) => Promise.resolve(list)),
  ]);
  const objects = lists.flat();
  const leases = objects.filter((one) => Lease.is(one)).filter(isHeld);
  const held = [...leases, ...objects.filter((one) => ConfigMap.is(one))];

  // A resource may have any name, and its workload has the same.
  const isChild = (one: Obj): boolean => survey.operator.apis.some(({ kind }) => kind === controllerOf(one)?.kind);
  const all = objects.filter(isWorkload);
  const children = all.filter(isChild);
  const pods = objects
    .filter((one) => Pod.is(one))
    .filter((pod) => looksOriginal(pod, signs) || held.some((lock) => holds(pod, lock)))
    .filter((pod) => !children.some((child) => runs(child, pod)));
  const workloads = all.filter(
    (one) => !isChild(one) && (looksOriginal(one.spec?.template ?? {}, signs) || pods.some((pod) => runs(one, pod))),
  );
  return { workloads, pods, leases: leases.filter((lease) => !pods.some((pod) => holds(pod, lease))) };
}

/** controller-runtime names a Lease's holder `<pod>_<uuid>`. The Operator SDK has the pod own a ConfigMap. */
function holds({ metadata: { name, namespace, uid } }: Pod, lock: Obj): boolean {
  if (!Lease.is(lock)) return lock.metadata.ownerReferences?.some((owner) => owner.uid === uid) ?? false;
  return lock.metadata.namespace === namespace && lock.spec?.holderIdentity?.split('_')[0] === name;
}

/** Many operators share one selector, such as `control-plane: controller-manager`, so the name counts too. */
function runs({ metadata, spec }: Workload, pod: Pod): boolean {
  const owner = controllerOf(pod)?.name;
  const isOwner = owner === metadata.name || owner?.replace(/-[^-]+$/, '') === metadata.name;
  return isOwner && metadata.namespace === pod.metadata.namespace && hasLabels(pod, spec?.selector.matchLabels);
}

/** `kept` are the values of `--keep-running`. */
export const isKept = ({ metadata }: Obj, kept: readonly string[]): boolean =>
  kept.includes(`${metadata.namespace ?? ''}/${metadata.name}`);

export function runningFindings(survey: Survey, running: Running, kept: readonly string[]): Finding[] {
  const { original, shell } = survey;
  const finding = (object: Obj, message: string, ...commands: string[]): Finding => ({
    check: 'original',
    subject: nameOf(object),
    message,
    commands,
  });
  const rival = (object: Obj, stop: string): Finding => {
    const rivalry = `${original.name} runs here, and the two operators would undo each other's writes`;
    const spare = 'If it writes none of the objects that are taken over, spare it with --keep-running NAMESPACE/NAME';
    return finding(object, [rivalry, original.caution ?? [], spare].flat().join('. '), stop);
  };
  const scale = (object: Obj): string => shell.kubectl('scale', ...target(object), '--replicas=0');
  const ending = (pod: Pod): Finding =>
    finding(
      pod,
      `This pod of ${original.name} has not ended yet`,
      shell.kubectl('wait', ...target(pod), '--for=delete', '--timeout=2m'),
    );

  const ofWorkloads = running.workloads.flatMap((workload): Finding[] => {
    if (isKept(workload, kept)) return loaderFindings(survey, workload);
    if (isStopped(workload)) return running.pods.filter((pod) => runs(workload, pod)).map(ending);
    const nowhere = { spec: { template: { spec: { nodeSelector: { [STOPPED]: 'true' } } } } };
    return [rival(workload, DaemonSet.is(workload) ? shell.patch(workload, nowhere) : scale(workload))];
  });
  const ofOtherPods = running.pods
    .filter((pod) => !isKept(pod, kept) && !running.workloads.some((workload) => runs(workload, pod)))
    .map((pod) => {
      if (pod.metadata.deletionTimestamp) return ending(pod);
      const { apiVersion = '', kind = '', name = '' } = controllerOf(pod) ?? {};
      const owner = { apiVersion, kind, metadata: { name, namespace: pod.metadata.namespace } };
      const isScaled = ['ReplicaSet', 'ReplicationController'].includes(kind);
      // The kubelet ends a pod that is past its deadline. Unlike a delete, that keeps the only copy of its spec.
      return rival(pod, isScaled ? scale(owner) : shell.patch(pod, { spec: { activeDeadlineSeconds: 1 } }));
    });
  const ofLeases = running.leases
    .filter((lease) => !isKept(lease, kept))
    .map((lease) =>
      finding(
        lease,
        `${lease.spec?.holderIdentity ?? ''} holds this lock of ${original.name}. Stop it if it runs outside the cluster, and let the Lease run out`,
        `sleep ${(lease.spec?.leaseDurationSeconds ?? 0) + SKEW_MS / 1000}`,
      ),
    );
  return [...ofWorkloads, ...ofOtherPods, ...ofLeases];
}

function isStopped(workload: Workload): boolean {
  if (!DaemonSet.is(workload)) return valueAt(workload, ['spec', 'replicas']) === 0;
  return workload.spec?.template.spec?.nodeSelector?.[STOPPED] !== undefined;
}

function loaderFindings({ original: { pods }, shell }: Survey, workload: Workload): Finding[] {
  const { initContainers = [] } = workload.spec?.template.spec ?? {};
  const index = initContainers.findIndex(({ image }) => pods.crdLoader && isImageOf(image, pods.crdLoader));
  const [path, name] = [`/spec/template/spec/initContainers/${index}`, initContainers[index]?.name];
  if (name === undefined) return [];
  const removal = [
    { op: 'test', path: `${path}/name`, value: name },
    { op: 'remove', path },
  ];
  const message = `Its init container ${name} would put the old CRD back at each start`;
  return [{ check: 'crd', subject: nameOf(workload), message, commands: [shell.patch(workload, removal)] }];
}
