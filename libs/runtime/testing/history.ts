// A history is plain data: drawn from a seed, run, cut down and printed.
import { MINUTE, SECOND } from './objects.ts';
import { Random } from './platform/random.ts';
import type { Subject } from './subject.ts';

export interface Setup {
  readonly size: number;
  /** `stagedRestarts.atOnce`. */
  readonly atOnce: number;
  readonly standby: boolean;
  readonly shards: boolean;
  readonly smallCache: boolean;
  /** Whether a write fails while the fleet is first created. */
  readonly failedStart: boolean;
}

export interface Move {
  readonly step: string;
  /** Chooses the resource. */
  readonly on: number;
  /** Chooses among the step's variants. */
  readonly variant: number;
  /** The milliseconds until the next move. */
  readonly wait: number;
}

export interface History {
  /** Also decides the latencies, uids and passwords. */
  readonly seed: number;
  readonly setup: Setup;
  readonly moves: readonly Move[];
}

/** Narrows a run. Steps and promises have their names in steps/ and promises/; `SETUP_OPTIONS` count as steps. */
export interface Selection {
  readonly fleets?: readonly string[];
  readonly steps?: readonly string[];
  readonly promises?: readonly string[];
  /** Steps and promises to leave out. */
  readonly without?: readonly string[];
  /** Takes exactly these steps, in this order, each on any resource and after any wait. `step=N` fixes its variant. */
  readonly order?: readonly string[];
  readonly setup?: Pick<Setup, 'size' | 'atOnce'>;
}

export const SETUP_OPTIONS = ['standby', 'shards', 'smallCache', 'failedStart'] as const;
const WAITS = [0, 0, 30, 300, 5 * SECOND, 5 * SECOND, 20 * SECOND, 90 * SECOND, 90 * SECOND, 11 * MINUTE];

export const stepIn = (entry: string): string => entry.replace(/=.*/, '');

export function isSelected(name: string, among: readonly string[] | undefined, { without }: Selection): boolean {
  return (among?.includes(name) ?? true) && !without?.includes(name);
}

/** Each history takes only a few kinds of step, which brings any two together far more often than taking all would. */
export function draw(
  subjects: readonly Subject[],
  seed: number,
  selection: Selection,
): { subject: Subject; history: History } {
  const random = new Random(seed);
  const named = selection.steps ?? selection.order?.map(stepIn);
  const allows = (name: string): boolean => isSelected(name, named, selection);
  const weightOf = (weight: number): number =>
    selection.order ? Math.max(weight, 1) : selection.steps ? Math.min(weight, 1) : weight;
  const stepsFor = ({ steps }: Subject): string[] =>
    Object.entries(steps)
      .filter(([name]) => allows(name))
      .flatMap(([name, { weight = 1 }]) => Array<string>(weightOf(weight)).fill(name));
  const subject = random.pick(
    subjects.filter((one) => (selection.fleets?.includes(one.name) ?? true) && stepsFor(one).length > 0),
  );
  const has = (option: string, chance: number): boolean =>
    random.chance(selection.steps ? 0.6 : chance) && allows(option);
  const setup = {
    size: random.pick(subject.sizes),
    atOnce: random.pick([1, 2, 5]),
    standby: has('standby', 0.15),
    shards: has('shards', 0.15) && subject.canShard,
    smallCache: has('smallCache', 0.12),
    failedStart: has('failedStart', 0.2),
    ...selection.setup,
  };
  const steps = random.shuffled(stepsFor(subject)).slice(0, (selection.steps ? 5 : 3) + random.below(4));
  const order = selection.order ?? Array.from({ length: 3 + random.below(6) }, () => random.pick(steps));
  const moves = order.map((entry) => {
    const [step = '', variant = random.below(5040)] = entry.split('=');
    return { step, on: random.below(60), variant: Number(variant), wait: random.pick(WAITS) };
  });
  return { subject, history: { seed, setup, moves } };
}
