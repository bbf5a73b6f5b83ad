// Decides how much of a workload's change is written now. It is pure but for `rollout.claim`.
import { APPLIED_HASH, appliedFields, compare, fieldsAt, ownedPart, type Wanted } from '@flotilla/apply';
import { canonicalJson, hash, isRecord, valueAt, withValueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';
import { storedRemark } from '../authoring/conditions.ts';
import { hasPods, isHealthy } from '../authoring/rollout.ts';
import { TEMPLATE } from '../workloads/decoration.ts';
import { imagesOf, withImages } from '../workloads/images.ts';
import { rollsPods } from '../workloads/template-changes.ts';
import { hasWaited, isTakeOver, turnOf } from './take-over.ts';
import {
  changedKeys,
  phaseOf,
  recordFor,
  recordOf,
  shortHash,
  STAGED_UPDATE,
  UPDATE_RECORD,
  withRecord,
  type DigestSource,
  type Phase,
  type Revision,
  type UpdateRecord,
} from './update-record.ts';

export interface Staging {
  readonly manager: string;
  readonly revision: Revision;
  readonly resource: Stored | undefined;
  /** The digests that the plan took, with what went into each. */
  readonly digests: ReadonlyMap<string, readonly DigestSource[]>;
  readonly now: number;
  /** Whether this process has already found the resource's workloads up to date, so that no change is its own. */
  readonly upToDate: boolean;
  /** Undefined if staging is off. */
  readonly rollout?: { readonly isUnderWay: () => boolean; readonly claim: (workload: Obj) => boolean };
}

export interface Staged {
  /** What to write, if anything. */
  readonly write?: Wanted;
  /** What has changed, should the write restart the pods. */
  readonly causes?: readonly string[];
  /** Set if the operator's change must wait. It stands for the template that is wanted and the one that is stored. */
  readonly pending?: string;
  /** When the staged update began, if the workload is not healthy yet. */
  readonly startedAt?: number;
}

export const WAITING_TAKE_OVER: Staged = { pending: 'take-over' };

type State = ReturnType<typeof compare>;

/** `state` is how `live` compares with `wanted`. */
export function stageUpdate(wanted: Wanted, live: Obj | undefined, state: State | undefined, staging: Staging): Staged {
  if (live && state === 'current') return followUp(wanted, live, staging);
  const update = new Update(wanted, live, staging);
  if (live && isTakeOver(live, staging)) return update.takeOver(live);
  if (!live || !update.isOperators) return update.passOn();
  const { rollout } = staging;
  if (!rollout || update.isRollback || !hasPods(live) || !rollsPods(live)) return update.carryOut();
  if (!isHealthy(live) && !update.hasWaited) return update.carryOut();
  if (update.hasOtherCause) return rollout.isUnderWay() ? update.keepImages(live) : update.carryOut();
  if (!rollout.claim(live)) return update.hold(live);
  return update.carryOut(isHealthy(live) ? 'started' : undefined);
}

/** Marks a staged update as done once the workload is healthy, so that a later failure is not blamed on it. */
function followUp(wanted: Wanted, live: Obj, { revision, now }: Staging): Staged {
  if (phaseOf(live, revision) !== 'started') return {};
  if (!isHealthy(live)) return { startedAt: recordOf(live)?.startedAt ?? now };
  return { write: withRecord(wanted, live.metadata.annotations?.[UPDATE_RECORD] ?? '', `${revision.id}.done`) };
}

/** A workload that differs from what is wanted: why it does, and the ways to write it. */
class Update {
  readonly #wanted: Wanted;
  readonly #live: Obj | undefined;
  readonly #staging: Staging;
  readonly #last: UpdateRecord | undefined;
  readonly #next: UpdateRecord;
  readonly #changedSources: readonly DigestSource[];

  constructor(wanted: Wanted, live: Obj | undefined, staging: Staging) {
    this.#wanted = wanted;
    this.#live = live;
    this.#staging = staging;
    const [template, running] = [wanted.lasting, live].map((one) => JSON.stringify(valueAt(one, TEMPLATE) ?? {}));
    const digests = [...staging.digests].filter(([digest]) => template?.includes(digest));
    const last = (this.#last = live && recordOf(live));
    this.#next = recordFor(
      wanted,
      staging.revision,
      staging.resource?.spec,
      digests.flatMap(([, sources]) => sources),
    );
    this.#changedSources = digests
      .flatMap(([digest, sources]) => (running?.includes(digest) ? [] : sources))
      .filter(({ digest }) => !last?.sources.includes(digest));
  }

  /** Whether another revision of the operator made the stored template, and this one wants it otherwise. */
  get isOperators(): boolean {
    const { manager, revision, upToDate } = this.#staging;
    const applied = this.#live?.metadata.annotations?.[APPLIED_HASH];
    const isRestored = !this.#live || !appliedFields(this.#live, manager);
    if (upToDate || isRestored || applied === this.#wanted.hash) return false;
    return this.#last?.revision !== revision.id && this.#last?.template !== this.#next.template;
  }

  get isRollback(): boolean {
    const { revision, template } = this.#last?.previous ?? {};
    return revision === this.#next.revision || template === this.#next.template;
  }

  get hasWaited(): boolean {
    return this.#pendingMessage !== undefined || this.#last?.waiting === true;
  }

  /** Whether the pods must restart anyway: for an edit, a Secret or a repair. */
  get hasOtherCause(): boolean {
    const message = this.#pendingMessage;
    // Once an update waits, any change of either template has another cause, and an edit that changes neither is none.
    if (message?.includes(`${this.#next.revision}-`)) return !message.includes(this.#token);
    const running = imagesOf(valueAt(this.#live, TEMPLATE));
    const hasDrifted = Object.entries(this.#last?.images ?? {}).some(
      ([name, { image }]) => running[name]?.image !== image,
    );
    return hasDrifted || this.#editedFields.length > 0 || this.#changedSources.some(({ derived }) => !derived);
  }

  /** A change that is not the operator's. A staged update that has not become healthy stays one, while its images do. */
  passOn(): Staged {
    const { previous, startedAt, images } = this.#last ?? {};
    const { revision } = this.#staging;
    const phase =
      this.#live && canonicalJson(images) === canonicalJson(this.#next.images)
        ? phaseOf(this.#live, revision)
        : undefined;
    const stays = phase === 'started' && this.#live && isHealthy(this.#live) ? 'done' : phase;
    const record = { ...this.#next, previous, startedAt: stays === 'started' ? startedAt : undefined };
    return this.#write(this.#wanted, record, this.#otherCauses, stays && `${revision.id}.${stays}`);
  }

  takeOver(live: Obj): Staged {
    const turn = turnOf(this.#wanted.lasting, live, this.#staging);
    if (turn === 'waits') return WAITING_TAKE_OVER;
    const { revision, now } = this.#staging;
    if (turn === 'staged')
      return this.#write(this.#wanted, { ...this.#next, startedAt: now }, [], `${revision.id}.started`);
    // An apply cannot drop the label that a patch has set, but it can replace it.
    return this.#write(this.#wanted, this.#next, [], hasWaited(live) ? `${revision.id}.exempt` : undefined);
  }

  carryOut(phase?: Phase): Staged {
    const { revision, now } = this.#staging;
    const last = this.#last;
    const previous = last && !this.isRollback ? { revision: last.revision, template: last.template } : undefined;
    const record = { ...this.#next, previous, startedAt: phase && now };
    const settings = last && last.revision !== '' ? changedKeys(last.settings, revision.settings) : [];
    const ours = `the operator's ${settings.join(', ') || 'version or settings'} changed`;
    return this.#write(this.#wanted, record, [ours, ...this.#otherCauses], phase && `${revision.id}.${phase}`);
  }

  /** The new template, with the images that run now in place of those that the user did not choose. */
  keepImages(live: Obj): Staged {
    const spec = JSON.stringify(this.#staging.resource?.spec ?? {});
    const kept = Object.entries(this.#last?.images ?? imagesOf(valueAt(live, TEMPLATE))).filter(([name, { image }]) => {
      const next = this.#next.images[name]?.image;
      return next !== undefined && next !== image && !spec.includes(JSON.stringify(next));
    });
    const wanted = valueAt(this.#wanted.lasting, TEMPLATE);
    if (kept.length === 0 || !isRecord(wanted)) return this.carryOut();
    const template = withImages(wanted, Object.fromEntries(kept));
    const write = withTemplate(this.#wanted, template);
    if (compare(write, live, this.#staging.manager) === 'current') return { pending: this.#token };
    const record = { ...this.#next, ...this.#unchanged, template: shortHash(template), images: imagesOf(template) };
    return { ...this.#write(write, record, this.#otherCauses), pending: this.#token };
  }

  /** All but the template, which stays as we last applied it. */
  hold(live: Obj): Staged {
    const template = this.#appliedTemplate;
    const write = withTemplate(this.#wanted, template);
    const isRestSame = this.#last ? this.#last.rest === this.#next.rest : this.#editedFields.length === 0;
    const asStored = { ...write, hash: live.metadata.annotations?.[APPLIED_HASH] ?? '' };
    if (isRestSame && compare(asStored, live, this.#staging.manager) === 'current') return { pending: this.#token };
    const { sources = this.#next.sources, images = imagesOf(template), template: digest = '' } = this.#last ?? {};
    const record = {
      ...this.#next,
      ...this.#unchanged,
      template: digest,
      sources,
      images,
      restart: this.#last?.restart,
    };
    return { write: withRecord(write, record, live.metadata.labels?.[STAGED_UPDATE]), pending: this.#token };
  }

  #write(wanted: Wanted, record: UpdateRecord, causes: string[], label?: string): Staged {
    const last = this.#last;
    const restart = last && last.template !== record.template ? { at: this.#staging.now, causes } : last?.restart;
    return { write: withRecord(wanted, { ...record, restart }, label), causes };
  }

  /** What a record keeps for as long as the operator's change waits. */
  get #unchanged(): Pick<UpdateRecord, 'revision' | 'settings' | 'previous' | 'waiting'> {
    const { revision = '', settings = {}, previous } = this.#last ?? {};
    return { revision, settings, previous, waiting: true };
  }

  get #appliedTemplate(): unknown {
    const fields = this.#live && appliedFields(this.#live, this.#staging.manager);
    return ownedPart(fieldsAt(fields, TEMPLATE), valueAt(this.#live, TEMPLATE));
  }

  get #token(): string {
    return `${this.#next.revision}-${shortHash([this.#next.template, this.#appliedTemplate])}`;
  }

  get #pendingMessage(): string | undefined {
    return storedRemark(this.#staging.resource?.status, 'UpdatePending')?.message;
  }

  /** The record is not rewritten for an edit that leaves the workload alone, so only an unreported edit counts. */
  get #editedFields(): string[] {
    const { status, metadata } = this.#staging.resource ?? {};
    const isReported = valueAt(status, ['observedGeneration']) === metadata?.generation;
    if (isReported && storedRemark(status, 'Ready')?.reason !== 'Paused') return [];
    return this.#last ? changedKeys(this.#last.spec, this.#next.spec).map((path) => `spec${path}`) : ['the spec'];
  }

  get #otherCauses(): string[] {
    const sources = this.#changedSources.map(({ title }) => title).join(this.#last ? ', ' : ' or ');
    return [this.#editedFields.join(', '), sources && `the data of ${sources}`]
      .filter(Boolean)
      .map((what) => `${what} changed`);
  }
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
