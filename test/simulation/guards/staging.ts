import { guard, inThreeStages, replacing, returning, type Guards } from './guard.ts';

const RUNTIME = 'libs/runtime/src';
const COORDINATOR = `${RUNTIME}/staging/rollout-coordinator.ts`;
const RESTARTED = `${RUNTIME}/staging/restarted-workload.ts`;
const START = `${RUNTIME}/staging/restart-time.ts`;
const CHANGE = `${RUNTIME}/staging/workload-change.ts`;

export const STAGING_GUARDS: Guards = {
  'restarts go in stages': guard('ocm-agent: upgrade: stages', returning(COORDINATOR, 'claim', 'true')),
  'a stage must soak': guard('ocm-agent: upgrade: soak', replacing(RESTARTED, 'since + soakMs', 'since')),
  'a later failure halts the stages': inThreeStages(
    guard('ocm-agent: upgradeMidway crashPods: soak', replacing(RESTARTED, 'soakedAt(restarted, soakMs)', '0')),
  ),
  'a workload that was put back proves nothing': inThreeStages(
    guard(
      'interconnect: upgradeMidway putBack=0 requestReconcile requestReconcile: soak',
      returning(RESTARTED, 'isPutBack', 'false'),
    ),
  ),
  'a paused Deployment is passed over': guard(
    'ocm-agent: pauseDeployment upgradeMidway: passes-over-paused',
    replacing(`${RUNTIME}/staging/stage-update.ts`, 'isPausedWorkload(live)', 'false'),
    replacing(RESTARTED, 'whyNotRolling(workload)', 'undefined'),
  ),
  'a paused Deployment is named': guard(
    'ocm-agent: pauseDeployment editAll: passes-over-paused',
    returning(`${RUNTIME}/authoring/rollout.ts`, 'whyNotRolling', 'undefined'),
  ),
  'a restart for another cause needs evidence': guard(
    'ocm-agent: rewriteImages upgrade: stages',
    returning(CHANGE, 'hasOtherCause', 'true'),
  ),
  'a restart for another cause keeps its image': guard(
    'interconnect: upgrade editAll: stages',
    returning(CHANGE, 'replacedImages', '{}'),
  ),
  'a workload with no record waits its turn': guard(
    'ocm-agent: dropRecords upgrade: stages',
    replacing(
      CHANGE,
      'canonicalJson(this.runningTemplate) !== canonicalJson(valueAt(wanted.lasting, TEMPLATE))',
      'false',
    ),
  ),
  'no stage opens while its workloads are unknown': guard(
    'ocm-agent: upgrade apiOutage: soak',
    replacing(COORDINATOR, '{ places: 0, holders: [], isClear: false }', '{ places: 1, holders: [], isClear: false }'),
  ),
  'a write whose reply was lost keeps its place': guard(
    'ocm-agent: lagWatch=13 failWrite=2 upgrade: stages',
    returning(COORDINATOR, '#confirm', 'undefined'),
  ),
  'two builds of one version are told apart': guard('ocm-agent: rebuild: stages', {
    file: `${RUNTIME}/process/loop-settings.ts`,
    find: /\bbuild, \.\.\.Object/,
    replaceWith: 'build: REMOVED ? undefined : build, ...Object',
  }),
  'refused pods are explained': guard(
    'contrail-provisioner: fillQuota: explains-refused-pods',
    returning(`${RUNTIME}/workloads/refused-pods.ts`, 'problemOf', 'undefined'),
  ),
  'an edit that comes with an upgrade waits its turn': guard(
    'ocm-agent: stop editAll=2 upgrade: stages',
    returning(CHANGE, 'isEditInDoubt', 'false'),
  ),
  'take-overs go in stages': guard(
    'ocm-agent: stop disown upgrade: stages',
    returning(`${RUNTIME}/staging/take-over.ts`, 'turnOf', "'exempt'"),
  ),
  'an upgrade waits for the window': guard(
    'ocm-agent: setWindow=0 passTime=0 upgradeMidway: keeps-windows',
    replacing(`${RUNTIME}/staging/stage-update.ts`, '(isDown(live) && !gapEnd) || change.mayHoldEdit', 'true'),
  ),
  'a take-over waits for the window': guard(
    'ocm-agent: setWindow=0 passTime=0 stop disown upgrade=0 stop: keeps-windows',
    returning(`${RUNTIME}/staging/take-over.ts`, 'takeOverStart', '{ time: 0 }'),
  ),
  'a renewal waits for the window': guard(
    'interconnect: setWindow=0 passTime=1 passTime=1: keeps-windows',
    returning(`${RUNTIME}/staging/renewal.ts`, 'renewalOf', 'undefined'),
  ),
  'a restart begins when the window opens': guard(
    'ocm-agent: setWindow=9 upgrade=0 requestReconcile: uses-windows',
    replacing(`${RUNTIME}/loop/reconcile/follow-rollout.ts`, 'Math.min(decision.retryAt, wakeAt)', 'decision.retryAt'),
  ),
  'a certificate that would expire overrides the window': guard(
    'interconnect: setWindow=15 passTime=2: uses-windows',
    replacing(START, '!forcedBy', 'true'),
  ),
};
