// The ways to write a workload that differs from what is wanted, each with the record and the label that go with it.
import { APPLIED_HASH, compare, type Wanted } from '@flotilla/apply';
import { hash, isRecord, valueAt, withValueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import type { PlannedEvent } from '../authoring/plan.ts';
import { TEMPLATE } from '../workloads/workload.ts';
import { imagesOf, withImages } from '../workloads/images.ts';
import type { Wait } from './restart-time.ts';
import {
  phaseOf,
  shortHash,
  STAGED_UPDATE,
  UPDATE_RECORD,
  withRecord,
  type Phase,
  type UpdateRecord,
} from './update-record.ts';
import type { WorkloadChange } from './workload-change.ts';

export interface Staged {
  /** What to write, if anything. */
  readonly write?: Wanted;
  /** What has changed, should the write restart the pods. */
  readonly causes?: readonly string[];
  /** Set if the operator's change must wait. It stands for the template that is wanted and the one that is stored. */
  readonly pending?: string;
  readonly waits?: readonly Wait[];
  /** An Event to go with the write. */
  readonly notice?: PlannedEvent;
}

/** A workload that is as wanted. Only its record may have to be completed. */
export function leave({ wanted, live, last, next, lacksCertificates }: WorkloadChange): Staged {
  if (!lacksCertificates) return {};
  const record = { ...(last ?? next), sources: next.sources, certificates: next.certificates };
  return { write: withRecord(wanted, record, live?.metadata.labels?.[STAGED_UPDATE]) };
}

/** A change that is not the operator's. The workload stays in its stage, unless it is edited after it proved healthy. */
export function passOn(change: WorkloadChange): Staged {
  const { wanted, live, last, next, staging } = change;
  const phase = live && phaseOf(live, staging.revision);
  // `kubectl rollout undo` brings back the former record along with the former template.
  if (phase && last && last.revision !== next.revision) return carryOut(change, 'started');
  const stays = phase === 'done' && change.isEditOfHealthy ? undefined : phase;
  const record = { ...next, previous: last?.previous, startedAt: stays === 'started' ? last?.startedAt : undefined };
  return written(change, wanted, record, change.otherCauses, stays && `${next.revision}.${stays}`);
}

/** The operator's change in full. Without a `phase` it counts neither as a success nor as a failure. */
export function carryOut(change: WorkloadChange, phase?: Phase): Staged {
  const { wanted, last, next, staging } = change;
  const previous = last && !change.isRollback ? { revision: last.revision, template: last.template } : undefined;
  const record = { ...next, previous, startedAt: phase && staging.now };
  const causes = [change.operatorsCause, ...change.otherCauses];
  return written(change, wanted, record, causes, phase && `${next.revision}.${phase}`);
}

/** The new template, with the images that run now in place of those that the user did not choose. */
export function keepImages(change: WorkloadChange, live: Obj): Staged {
  const wanted = valueAt(change.wanted.lasting, TEMPLATE);
  const template = withImages(isRecord(wanted) ? wanted : {}, change.replacedImages);
  const write = withTemplate(change.wanted, template);
  if (compare(write, live, change.staging.manager) === 'current') return { pending: change.token };
  const record = { ...whileWaiting(change), template: shortHash(template), images: imagesOf(template) };
  return { ...written(change, write, record, change.otherCauses), pending: change.token };
}

/** All but the template, which stays as we last applied it. */
export function hold(change: WorkloadChange, live: Obj): Staged {
  const { wanted, last, next, token, lacksCertificates, runningImages: images } = change;
  const write = withTemplate(wanted, withImages(change.runningTemplate, images));
  const asStored = { ...write, hash: live.metadata.annotations?.[APPLIED_HASH] ?? '' };
  if (change.isRestSame && !lacksCertificates && compare(asStored, live, change.staging.manager) === 'current')
    return { pending: token };
  const { sources = next.sources, template = '', restart } = last ?? {};
  const { certificates } = (lacksCertificates ? next : last) ?? {};
  // The former spec is all that shows an edit which has not reached the pods, until the status notes it.
  const spec = change.mayHoldEdit ? (last?.spec ?? {}) : next.spec;
  const record = { ...whileWaiting(change), template, spec, sources, certificates, images, restart };
  return { write: withRecord(write, record, live.metadata.labels?.[STAGED_UPDATE]), pending: token };
}

/** The first apply of the original's workload. */
export function adopt(change: WorkloadChange, suffix: 'started' | 'exempt' | undefined): Staged {
  const { wanted, next, staging } = change;
  const record = { ...next, startedAt: suffix === 'started' ? staging.now : undefined };
  return written(change, wanted, record, [], suffix && `${next.revision}.${suffix}`);
}

/** Changes the label alone, unless the record has gone. */
export function markDone({ wanted, live, next }: WorkloadChange): Wanted {
  return withRecord(wanted, live?.metadata.annotations?.[UPDATE_RECORD] ?? next, `${next.revision}.done`);
}

function written(
  { last, staging }: WorkloadChange,
  wanted: Wanted,
  record: UpdateRecord,
  causes: string[],
  label?: string,
): Staged {
  const restart = last && last.template !== record.template ? { at: staging.now, causes } : last?.restart;
  return { write: withRecord(wanted, { ...record, restart }, label), causes };
}

/** A record keeps its revision for as long as the operator's change waits. */
function whileWaiting({ last, next }: WorkloadChange): UpdateRecord {
  const { revision = '', settings = {}, previous } = last ?? {};
  return { ...next, revision, settings, previous, waiting: true };
}

/** The hash changes too, so that the workload does not pass for up to date. */
function withTemplate(wanted: Wanted, template: unknown): Wanted {
  const digest = hash([wanted.hash, template]);
  const edit = (object: Obj): Obj => ({
    ...object,
    ...withValueAt(withValueAt(object, TEMPLATE, template), ['metadata', 'annotations', APPLIED_HASH], digest),
  });
  return { ...wanted, hash: digest, object: edit(wanted.object), lasting: edit(wanted.lasting) };
}
