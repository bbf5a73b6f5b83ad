import { hash } from '@flotilla/json';
import type { Stored } from '@flotilla/manifests';
import { APPROVE } from '../../authoring/annotations.ts';
import { storedRemark, type Remark } from '../../authoring/conditions.ts';
import type { Loss, Problem } from '../../authoring/plan.ts';
import { waiting } from '../../authoring/problems.ts';

/** Leaves room for the token in an Event, which takes 1,024 bytes. */
const MAX_LOSSES = 700;

/**
 * The losses that one run of a plan asks for, and whether each is approved.
 *
 * A token is a prefix and a digest for each loss. So it stays good for the rest while some are carried out, and is no
 * good for a loss that comes later. The prefix comes from the resource's uid and from the last token that was used up,
 * which the condition `Approved` records. So an annotation that is left in place, or comes back from git or a backup,
 * does not approve the same loss a second time.
 */
export class Approvals {
  readonly #resource: Stored | undefined;
  readonly #given: readonly string[];
  readonly #asked = new Map<string, Loss>();

  constructor(resource: Stored | undefined) {
    this.#resource = resource;
    this.#given = resource?.metadata.annotations?.[APPROVE]?.trim().toLowerCase().split('-') ?? [];
  }

  ask(loss: Loss): boolean {
    const digest = hash([this.#prefix, loss.id]).slice(0, 8);
    this.#asked.set(digest, loss);
    return this.#given.includes(digest);
  }

  get problem(): Problem | undefined {
    const held = [...this.#asked].filter(([digest]) => !this.#given.includes(digest));
    if (held.length === 0) return undefined;
    const losses = held.map(([, { loses }]) => loses.replace(/\.$/, '')).join('. ');
    const shown = losses.length > MAX_LOSSES ? `${losses.slice(0, MAX_LOSSES).toWellFormed()}…` : `${losses}.`;
    const token = [this.#prefix, ...[...this.#asked.keys()].sort()].join('-');
    return waiting('ApprovalNeeded', `${shown} To go ahead, set the annotation ${APPROVE}=${token}`);
  }

  /** The condition to store if the annotation holds a token of ours, and the plan asks for none of its losses. */
  get usedUp(): Remark | undefined {
    if (this.#given.length === 0 || this.#given[0] !== this.#prefix) return undefined;
    if (this.#given.some((digest) => this.#asked.has(digest))) return undefined;
    return { type: 'Approved', reason: 'ApprovalUsed', message: `The approval ${this.#given.join('-')} is used up` };
  }

  get #prefix(): string {
    const { metadata, status } = this.#resource ?? {};
    // A letter goes first, so that YAML never takes a token for a number or a date.
    return `t${hash([metadata?.uid, storedRemark(status, 'Approved')?.message]).slice(0, 5)}`;
  }
}
