// What waits while a provisioner's start would delete something that nobody has approved.
import { reconciling, type Context, type Problem } from '@flotilla/runtime';
import { listLosses, type Lists } from './first-release.ts';
import { isAnotherApi, startLosses, type Start } from './start-losses.ts';

export interface Gate {
  /** Holds the StatefulSet and the global vRouter settings as they are stored. */
  readonly workload: readonly Problem[];
  /** Holds the files that say where the config API is, and how to log in. A container reads them at each restart. */
  readonly api: readonly Problem[];
  readonly admitsPods: boolean;
}

const HELD = [reconciling('Progressing', 'The StatefulSet waits for that approval')];

export function startGate(start: Start, lists: Lists, hasPods: boolean, context: Context): Gate {
  const { resource, containers, history } = start;
  // A first pod waits in `init`, unless that has another command. An edit reaches pods that are past it.
  const waitsInInit = !history.released && !containers.init.command;
  if (waitsInInit && !hasPods) return { workload: [], api: [], admitsPods: false };

  // Every loss is asked for, so that one token covers them all.
  const answers = [...startLosses(start, context), ...listLosses(history, lists)].map((loss) => context.approve(loss));
  if (answers.every(Boolean)) return { workload: [], api: [], admitsPods: true };
  if (!history.released) return { workload: waitsInInit ? [] : HELD, api: [], admitsPods: false };
  // A pod of the stored template can still be replaced, unless its file would name the new API.
  const movesApi = isAnotherApi(resource, history);
  return { workload: HELD, api: movesApi ? HELD : [], admitsPods: !movesApi };
}
