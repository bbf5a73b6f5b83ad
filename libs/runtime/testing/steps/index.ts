import { CHILD_STEPS } from './children.ts';
import { CLUSTER_STEPS } from './cluster.ts';
import { JOB_STEPS } from './jobs.ts';
import { OPERATOR_STEPS } from './operator.ts';
import { RESOURCE_STEPS } from './resources.ts';
import { RESTORE_STEPS } from './restore.ts';
import type { GeneralSteps } from './step.ts';
import { WINDOW_STEPS } from './windows.ts';

export const STEPS: GeneralSteps = {
  ...RESOURCE_STEPS,
  ...CHILD_STEPS,
  ...OPERATOR_STEPS,
  ...CLUSTER_STEPS,
  ...RESTORE_STEPS,
  ...JOB_STEPS,
  ...WINDOW_STEPS,
};
