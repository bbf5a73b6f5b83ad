// How a stored workload differs from the wanted one, and who caused that. Another cause than the operator must be shown
// by something that is stored: where the evidence is missing, the change is the operator's, and so waits its turn.
import { APPLIED_HASH, type Wanted } from '@flotilla/apply';
import { canonicalJson, isRecord, valueAt, withValueAt } from '@flotilla/json';
import type { Obj } from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';
import { RESTART } from '../authoring/annotations.ts';
import { storedCondition } from '../authoring/conditions.ts';
import type { Expiry } from '../authoring/plan.ts';
import { someOf } from '../authoring/problems.ts';
import { Reason } from '../authoring/reasons.ts';
import { arePodsHealthy, restartsWithGap } from '../authoring/rollout.ts';
import { TEMPLATE } from '../workloads/workload.ts';
import { imagesOf, withoutImages, type Image } from '../workloads/images.ts';
import { templateChanges } from '../workloads/template-changes.ts';
import { baselineOf, type Baseline } from './baseline.ts';
import { isRestartRequested } from './restart-request.ts';
import type { RestartWindow } from './restart-window.ts';
import {
  appliedTemplateOf,
  changedKeys,
  recordFor,
  recordOf,
  shortHash,
  workloadTitle,
  type DigestSource,
  type Revision,
  type UpdateRecord,
} from './update-record.ts';

/** Ends the token of an update that may hold an edit. */
const WITH_EDIT = '+edit';
/** How long a pod may take to be replaced. */
const GAP_MS = 10 * 60_000;
/** Inside an atomic value, what the server has filled in passes for ours. */
const SERVER_DEFAULT = /\.(apiVersion|divisor|protocol) is removed$/;

export interface Staging {
  readonly manager: string;
  readonly revision: Revision;
  readonly resource: Stored | undefined;
  /** The digests that the plan took, with what went into each. */
  readonly digests: ReadonlyMap<string, readonly DigestSource[]>;
  readonly now: number;
  /** Whether this process has already found the resource's workloads up to date, so that no change is its own. */
  readonly upToDate: boolean;
  /** Undefined if no restart waits for one. */
  readonly window?: RestartWindow;
  /** The controller's `certificates`. */
  readonly certificates?: readonly Expiry[];
  /** Undefined if staging is off. */
  readonly coordinator?: { readonly claim: (workload: Obj, newImages?: readonly string[]) => boolean };
}

export class WorkloadChange {
  readonly wanted: Wanted;
  readonly live: Obj | undefined;
  readonly staging: Staging;
  /** The stored record, and the one that goes with `wanted`. */
  readonly last: UpdateRecord | undefined;
  readonly next: UpdateRecord;
  readonly #baseline: Baseline;
  readonly #changedSources: readonly DigestSource[];

  /** `isUnrenewed` if `wanted` has the digest of the certificates that the pods hold, in place of the plan's. */
  constructor(wanted: Wanted, live: Obj | undefined, staging: Staging, { isUnrenewed = false } = {}) {
    this.wanted = wanted;
    this.live = live;
    this.staging = staging;
    const [template, running] = [wanted.lasting, live].map((one) => JSON.stringify(valueAt(one, TEMPLATE) ?? {}));
    const digests = [...staging.digests].filter(([digest]) => template?.includes(digest));
    const last = (this.last = live && recordOf(live));
    const next = recordFor(wanted, staging.revision, staging.resource?.spec, digests);
    this.next = isUnrenewed && last ? { ...next, sources: last.sources, certificates: last.certificates } : next;
    this.#baseline = baselineOf(staging.resource);
    this.#changedSources = digests
      .flatMap(([digest, some]) => (running?.includes(digest) ? [] : some))
      .filter(({ digest }) => !last?.sources.includes(digest));
  }

  /** Whether another revision of the operator may have made the stored template, and this one wants it otherwise. */
  get isOperators(): boolean {
    const { wanted, live, last, next } = this;
    if (!live || this.staging.upToDate || live.metadata.annotations?.[APPLIED_HASH] === wanted.hash) return false;
    if (last) return last.revision !== next.revision && last.template !== next.template;
    return canonicalJson(this.runningTemplate) !== canonicalJson(valueAt(wanted.lasting, TEMPLATE));
  }

  get isRollback(): boolean {
    const { revision, template } = this.last?.previous ?? {};
    return revision === this.next.revision || template === this.next.template;
  }

  get hasWaited(): boolean {
    const isReported = storedCondition(this.staging.resource?.status, Reason.UpdatePending) !== undefined;
    return isReported || this.#storedToken !== undefined || this.last?.waiting === true;
  }

  /** Until then, a restart that kept its images explains why the workload is down. Undefined once that has passed. */
  get gapEnd(): number | undefined {
    const { live, last, staging } = this;
    const end = live && last?.waiting && last.restart && restartsWithGap(live) ? last.restart.at + GAP_MS : 0;
    return end > staging.now ? end : undefined;
  }

  /** Whether the pods must restart anyway: for an edit, a Secret or a repair. */
  get hasOtherCause(): boolean {
    // Once an update waits, any change of either template has another cause, and an edit that changes neither is none.
    if (this.#hasWaitedForThis) return !this.#storedToken?.startsWith(this.#templates);
    return this.#hasSecretChanged || (this.#editedFields.length > 0 && !this.#isScaling);
  }

  /** Whether the other cause is only an edit that came along with this revision, and so may not touch the pods at all. */
  get isEditInDoubt(): boolean {
    const running = this.runningImages;
    const hasOtherImage = Object.entries(this.next.images).some(
      ([name, { image }]) => running[name] && image !== running[name].image,
    );
    return !this.#hasWaitedForThis && !this.#hasSecretChanged && !hasOtherImage;
  }

  /** Whether an edit may be waiting along with the operator's change. It must not wait for the window too. */
  get mayHoldEdit(): boolean {
    if (!this.staging.window) return false;
    const stored = this.#storedToken ?? '';
    // Such as one that goes back to the default image.
    const hasChosenImage = this.#hasWaitedForThis && !stored.includes(this.#imagesDigest);
    const isInDoubt = Object.keys(this.replacedImages).length === 0 && this.hasOtherCause && this.isEditInDoubt;
    return stored.endsWith(WITH_EDIT) || hasChosenImage || isInDoubt;
  }

  /** Whether the pods hold the plan's certificates, and a window needs the record to say so before they are renewed. */
  get lacksCertificates(): boolean {
    const { live, last, staging } = this;
    const { certificates } = this.next;
    if (!staging.window || !certificates) return false;
    const isHeld = JSON.stringify(valueAt(live, TEMPLATE) ?? {}).includes(certificates.digest);
    return isHeld && canonicalJson(last?.certificates) !== canonicalJson(certificates);
  }

  /** In words for an Event. */
  get operatorsCause(): string {
    const { last, next } = this;
    const changed = last && last.revision !== '' ? changedKeys(last.settings, next.settings) : [];
    const settings = changed.filter((name) => name !== 'build' || !changed.includes('version'));
    return `the operator's ${settings.join(', ') || 'version or settings'} changed`;
  }

  /** What the operator's change will do. It names no value but an image. */
  get inWords(): string {
    const { lasting } = this.wanted;
    const running = { ...lasting, ...withValueAt(lasting, TEMPLATE, this.runningTemplate) };
    const paths = templateChanges(running, lasting).filter((path) => !SERVER_DEFAULT.test(path));
    const images = [...new Set(this.newImages.values())].map((image) => `it will run ${image}`);
    const parts = [this.operatorsCause, ...images, ...(paths.length > 0 ? [someOf(paths)] : [])];
    return `a change of the operator (${parts.join('; ')})`;
  }

  /** In words for an Event. */
  get otherCauses(): string[] {
    const sources = this.#changedSources.map(({ title }) => title).join(this.last ? ', ' : ' or ');
    const request = isRestartRequested(this.live, this.staging.resource) ? `the annotation ${RESTART}` : '';
    return [request, this.#editedFields.join(', '), sources && `the data of ${sources}`]
      .filter(Boolean)
      .map((what) => `${what} changed`);
  }

  get token(): string {
    return `${this.#templates}-${this.#imagesDigest}${this.mayHoldEdit ? WITH_EDIT : ''}`;
  }

  /** Stands for the wanted template and the stored one. The stored images are left out, as admission may rewrite them. */
  get #templates(): string {
    return `${this.next.revision}-${shortHash([this.next.template, withoutImages(this.runningTemplate)])}`;
  }

  get #imagesDigest(): string {
    return shortHash([...this.newImages]);
  }

  /** The part of the stored template that we applied. After a restore nothing tells which part that is. */
  get runningTemplate(): object {
    const applied = this.live && appliedTemplateOf(this.live, this.staging.manager);
    const template = applied ?? valueAt(this.live, TEMPLATE);
    return isRecord(template) ? template : {};
  }

  /** As we sent them, if that is known. */
  get runningImages(): Record<string, Image> {
    return this.last?.images ?? imagesOf(valueAt(this.live, TEMPLATE));
  }

  /** By container, the images that are new to it, and that the operator has chosen and not the spec. */
  get newImages(): Map<string, string> {
    const [spec, running] = [JSON.stringify(this.staging.resource?.spec ?? {}), this.runningImages];
    const images = Object.entries(this.next.images).map(([name, { image }]) => [name, image] as const);
    return new Map(
      images.filter(([name, image]) => image !== running[name]?.image && !spec.includes(JSON.stringify(image))),
    );
  }

  /** The running images that `newImages` replace. */
  get replacedImages(): Record<string, Image> {
    const { newImages } = this;
    return Object.fromEntries(Object.entries(this.runningImages).filter(([name]) => newImages.has(name)));
  }

  /** Whether an edit gives another template to a workload that is well, so that a failure from now on is the edit's. */
  get isEditOfHealthy(): boolean {
    const { live, last, next, staging } = this;
    const isWell =
      live !== undefined && arePodsHealthy(live) && !storedCondition(staging.resource?.status, Reason.RolloutHalted);
    return isWell && last !== undefined && last.template !== next.template && this.#editedFields.length > 0;
  }

  /** Whether all but the template is as we last applied it. */
  get isRestSame(): boolean {
    return this.last ? this.last.rest === this.next.rest : this.#editedFields.length === 0;
  }

  /** Whether the one edited field is the one that gives the number of pods. */
  get #isScaling(): boolean {
    const [field, ...others] = this.#editedFields;
    const [before, after] = [this.live, this.wanted.lasting].map((one) => valueAt(one, ['spec', 'replicas']));
    if (!this.last || field === undefined || others.length > 0 || before === after) return false;
    const gives = ({ spec }: UpdateRecord, replicas: unknown): boolean =>
      [undefined, shortHash(replicas ?? 1)].includes(spec[field.replace(/^spec/, '')]);
    return gives(this.last, before) && gives(this.next, after);
  }

  /** A revision that mounts one more Secret has not changed any. */
  get #hasSecretChanged(): boolean {
    const { last, next, staging } = this;
    // A renewal that cannot be told from the operator's change would wait with it, and nothing would watch the expiry.
    const mayBeRenewed = ({ title, certificate }: DigestSource): boolean =>
      certificate !== undefined && (!last?.certificates || title in last.certificates.held);
    if (staging.window && this.#changedSources.some(mayBeRenewed)) return true;
    return last?.sources.length === next.sources.length && this.#changedSources.some(({ derived }) => !derived);
  }

  get #hasWaitedForThis(): boolean {
    return this.#storedToken?.startsWith(`${this.next.revision}-`) ?? false;
  }

  get #storedToken(): string | undefined {
    return this.#baseline.waiting?.[workloadTitle(this.wanted.lasting)];
  }

  /** The record is not rewritten for an edit that leaves the workload alone, so only one since the baseline counts. */
  get #editedFields(): string[] {
    const { generation } = this.#baseline;
    if (generation === this.staging.resource?.metadata.generation) return [];
    if (this.last) return changedKeys(this.last.spec, this.next.spec).map((path) => `spec${path}`);
    return generation === undefined ? [] : ['the spec'];
  }
}
