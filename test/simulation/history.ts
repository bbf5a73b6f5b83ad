// A history is plain data: drawn from a seed, run, cut down and printed.
import { FLEETS } from './fleets/index.ts';
import { MINUTE, SECOND } from './objects.ts';
import { Random } from './platform/random.ts';
import { STEPS } from './steps/index.ts';

export interface Setup {
  readonly fleet: string;
  readonly size: number;
  /** `stagedRestarts.atOnce`. */
  readonly atOnce: number;
  readonly standby: boolean;
  readonly shards: boolean;
  readonly smallCache: boolean;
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

/** Narrows a run. Steps and promises are named in docs/simulation.md; `smallCache`, `standby` and `shards` count as steps. */
export interface Selection {
  readonly fleets?: readonly string[];
  readonly steps?: readonly string[];
  readonly promises?: readonly string[];
  /** Steps and promises to leave out. */
  readonly without?: readonly string[];
}

export const SETUP_OPTIONS = ['standby', 'shards', 'smallCache'] as const;
const WAITS = [0, 0, 30, 300, 5 * SECOND, 5 * SECOND, 20 * SECOND, 90 * SECOND, 90 * SECOND, 11 * MINUTE];

export function isSelected(name: string, among: readonly string[] | undefined, { without }: Selection): boolean {
  return (among?.includes(name) ?? true) && !without?.includes(name);
}

/** Each history takes only a few kinds of step, which brings any two together far more often than taking all would. */
export function draw(seed: number, selection: Selection): History {
  const random = new Random(seed);
  const allows = (name: string): boolean => isSelected(name, selection.steps, selection);
  const stepsFor = (fleet: string): string[] =>
    Object.entries(STEPS)
      .filter(([name, { fleets }]) => allows(name) && (fleets?.includes(fleet) ?? true))
      .flatMap(([name, { weight = 1 }]) => Array<string>(weight).fill(name));
  const [fleet, { sizes, canShard }] = random.pick(
    Object.entries(FLEETS)
      .filter(([name]) => (selection.fleets?.includes(name) ?? true) && stepsFor(name).length > 0)
      .flatMap((entry) => Array<typeof entry>(entry[1].weight).fill(entry)),
  );
  const setup = {
    fleet,
    size: random.pick(sizes),
    atOnce: random.pick([1, 2, 5]),
    standby: random.chance(0.15) && allows('standby'),
    shards: random.chance(0.15) && allows('shards') && canShard,
    smallCache: random.chance(0.12) && allows('smallCache'),
  };
  const steps = random.shuffled(stepsFor(fleet)).slice(0, 3 + random.below(4));
  const moves = Array.from({ length: 3 + random.below(6) }, () => ({
    step: random.pick(steps),
    on: random.below(60),
    variant: random.below(5040),
    wait: random.pick(WAITS),
  }));
  return { seed, setup, moves };
}
