import { SETUP_OPTIONS, type History } from '../history.ts';
import { SECOND } from '../objects.ts';

/** Simpler histories, those that remove most first. */
function* simpler(history: History): Generator<History> {
  const { setup, moves } = history;
  for (let index = moves.length - 1; index >= 0; index--) yield { ...history, moves: moves.toSpliced(index, 1) };
  for (const option of SETUP_OPTIONS) if (setup[option]) yield { ...history, setup: { ...setup, [option]: false } };
  if (setup.size > 1) {
    const size = setup.size - 1;
    const kept = moves.map((move) => ({ ...move, on: Math.min(move.on % setup.size, size - 1) }));
    yield { ...history, setup: { ...setup, size }, moves: kept };
  }
  // A history that also fails with plain waits between its steps is no race.
  for (const [index, move] of moves.entries())
    if (move.wait !== 90 * SECOND) yield { ...history, moves: moves.with(index, { ...move, wait: 90 * SECOND }) };
}

/** A history that still fails, and from which nothing more can be taken. */
export async function shrink(history: History, fails: (history: History) => Promise<boolean>): Promise<History> {
  for (const candidate of simpler(history)) if (await fails(candidate)) return shrink(candidate, fails);
  return history;
}
