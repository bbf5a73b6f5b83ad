// Decides how much of a workload's change is written now. It is pure but for `coordinator.claim`.
import type { compare, Wanted } from '@flotilla/apply';
import type { Obj } from '@flotilla/kube-client';
import { arePodsHealthy, hasPods, isDown, isPausedWorkload } from '../authoring/rollout.ts';
import type { Renewal } from './renewal.ts';
import { isRestartRequested } from './restart-request.ts';
import { overrideNotice, startOf } from './restart-time.ts';
import { hasWaited, isTakeOver, takeOverStart, turnOf, waitingTakeOver } from './take-over.ts';
import { phaseOf, recordOf, workloadTitle } from './update-record.ts';
import { adopt, carryOut, hold, keepImages, leave, markDone, passOn, type Staged } from './update-writes.ts';
import { WorkloadChange, type Staging } from './workload-change.ts';

/** A renewal waits for the turn of an upgrade only while a weekly window has two more chances to come. */
const SPARE_MS = 15 * 24 * 3_600_000;

export interface StagedUpdate extends Staged {
  /** For a workload whose staged restart has begun: what to write once it has soaked. */
  readonly done?: Wanted;
}

type State = ReturnType<typeof compare> | undefined;
type Way = (change: WorkloadChange) => Staged;

/** `state` is how `live` compares with `wanted`. */
export function stageUpdate(wanted: Wanted, live: Obj | undefined, state: State, staging: Staging): StagedUpdate {
  const phase = live && phaseOf(live, staging.revision);
  if (state === 'current' && phase !== 'started' && !staging.window) return {};
  const change = new WorkloadChange(wanted, live, staging);
  return withDone(wayOf(change, state)(change), change);
}

/** For a workload that has a window, and renewed certificates. `unrenewed` is what would be wanted without them. */
export function stageRenewal(
  wanted: Wanted,
  live: Obj,
  unrenewed: { readonly wanted: Wanted; readonly state: State } & Pick<Renewal, 'deadlines'>,
  staging: Staging,
): StagedUpdate {
  const { deadlines } = unrenewed;
  const { window, now } = staging;
  const change = new WorkloadChange(wanted, live, staging);
  const rest = new WorkloadChange(unrenewed.wanted, live, staging, { isUnrenewed: true });
  const way = wayOf(rest, unrenewed.state);
  const staged = way(rest);
  // Pods that restart anyway take the new certificates along.
  if (staged.write && recordOf(staged.write.lasting)?.template !== rest.last?.template) return way(change);

  const start = isDown(live) ? { time: now } : startOf(window, now, deadlines);
  const reviewAt = Math.min(...deadlines.map(({ expires }) => expires)) - SPARE_MS;
  const awaitsTurn = staged.pending !== undefined && !start.forcedBy && !isDown(live) && now < reviewAt;
  if (start.time <= now && !awaitsTurn) {
    const renewed = staged.pending === undefined ? passOn(change) : wayOf(change, 'outdated')(change);
    return { ...renewed, notice: overrideNotice(workloadTitle(live), start) };
  }
  const wait = {
    cause: 'Renewal' as const,
    change: `the renewed certificate in ${deadlines.map(({ title }) => title).join(', ')}`,
    ...(start.time > now ? { start } : { reviewAt }),
  };
  return withDone({ ...staged, waits: [...(staged.waits ?? []), wait] }, rest);
}

function withDone(staged: Staged, change: WorkloadChange): StagedUpdate {
  const { live, staging } = change;
  return live && phaseOf(live, staging.revision) === 'started' ? { ...staged, done: markDone(change) } : staged;
}

function wayOf(change: WorkloadChange, state: State): Way {
  const { live, staging } = change;
  if (state === 'current') return leave;
  if (!live || phaseOf(live, staging.revision)) return passOn;
  if (isTakeOver(live, staging)) return (one) => takeOver(one, live);
  return change.isOperators ? operatorsChange(change, live) : passOn;
}

/** The first line that holds decides. The new images reach a workload with healthy pods only through `claim`, or by request. */
function operatorsChange(change: WorkloadChange, live: Obj): Way {
  const { coordinator, window, now, resource } = change.staging;
  if (change.isRollback || !hasPods(live)) return carryOut;
  const isPaused = isPausedWorkload(live);
  const counted: Way = (one) => carryOut(one, coordinator && !isPaused && arePodsHealthy(live) ? 'started' : undefined);
  if (isRestartRequested(live, resource)) return counted;

  // With no image to keep back, nothing tells the operator's part of the change from the rest.
  const keepsImages = Object.keys(change.replacedImages).length > 0;
  const { gapEnd } = change;
  const start = startOf((isDown(live) && !gapEnd) || change.mayHoldEdit ? undefined : window, now);
  const isOutside = start.time > now;
  if (!isOutside && (!coordinator || (!isPaused && !arePodsHealthy(live) && !change.hasWaited))) return carryOut;
  const mustRestart = change.hasOtherCause && (keepsImages || !change.isEditInDoubt);
  if (mustRestart && !keepsImages) return carryOut;
  if (!isOutside && !isPaused && coordinator?.claim(live, [...change.newImages.values()])) return counted;
  return (one) => ({
    ...(mustRestart ? keepImages(one, live) : hold(one, live)),
    waits: [{ cause: 'Upgrade', change: one.inWords, start: isOutside ? start : undefined, reviewAt: gapEnd }],
  });
}

function takeOver(change: WorkloadChange, live: Obj): Staged {
  const { wanted, staging } = change;
  const turn = turnOf(wanted.lasting, live, staging);
  if (turn === 'waits') return waitingTakeOver(live, staging);
  // An apply cannot drop the label that a patch has set, but it can replace it.
  const adopted = adopt(change, turn === 'staged' ? 'started' : hasWaited(live) ? 'exempt' : undefined);
  const start = takeOverStart(live, staging);
  return { ...adopted, notice: start.time > staging.now ? undefined : overrideNotice(workloadTitle(live), start) };
}
