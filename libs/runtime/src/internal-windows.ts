export { RESTART } from './authoring/annotations.ts';
export { baselineOf } from './staging/baseline.ts';
export { nextRestartOf, type NextRestart } from './staging/coming-restarts.ts';
export { openRequest } from './staging/restart-request.ts';
export { canStoreRecord } from './vanished-fields/observed-spec.ts';
export { isWorkload } from './workloads/workload.ts';
