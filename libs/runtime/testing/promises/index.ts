import type { Simulation } from '../simulation.ts';
import { keepsClaims } from './claims.ts';
import { leavesOthersAlone, pauseHolds } from './controls.ts';
import { runsJobsOnce } from './jobs.ts';
import type { UserPromise } from './promise.ts';
import { comesToRest, endsAsCleanRun } from './rest.ts';
import { restartsHaveCause } from './restarts.ts';
import { keepsAdditions, keepsSecrets } from './secrets.ts';
import { passesOverPaused, stagesHold } from './stages.ts';
import { explainsRefusedPods, readyIsTrue, reportsOutages } from './status.ts';
import { hidesSecrets, neverPanics, plainText } from './text.ts';
import { keepsWindows, usesWindows } from './windows.ts';

/** What every operator promises. */
export const PROMISES: Readonly<Record<string, UserPromise<Simulation>>> = {
  'keeps-secrets': keepsSecrets(),
  'keeps-additions': keepsAdditions,
  'keeps-claims': keepsClaims,
  'runs-jobs-once': runsJobsOnce,
  stages: stagesHold({ soakSeconds: 0 }),
  soak: stagesHold({ soakSeconds: 60 }),
  'passes-over-paused': passesOverPaused,
  'restarts-have-cause': restartsHaveCause,
  'keeps-windows': keepsWindows,
  'uses-windows': usesWindows,
  'leaves-others-alone': leavesOthersAlone,
  'pause-holds': pauseHolds,
  'ready-is-true': readyIsTrue(),
  'explains-refused-pods': explainsRefusedPods,
  'reports-outages': reportsOutages,
  'hides-secrets': hidesSecrets,
  'plain-text': plainText,
  'never-panics': neverPanics,
  'comes-to-rest': comesToRest,
  'ends-as-clean-run': endsAsCleanRun(),
};
