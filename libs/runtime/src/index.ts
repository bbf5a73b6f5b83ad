export { hash, parseJson, printable } from '@flotilla/json';
export { defineKind } from '@flotilla/kube-client';
export type { Condition, Kind, Labels, Obj, ObjectOf } from '@flotilla/kube-client';
export { defineApi, own, read, schemas } from '@flotilla/manifests';
export type { Api, Resource, ResourceOf, Stored, Use } from '@flotilla/manifests';
export { controllerOf, isControlledBy, isManagedBy } from '@flotilla/owner-refs';
export { certificateExpiry } from './authoring/certificate-expiry.ts';
export { mergeConditions, timestamp, withConditions } from './authoring/conditions.ts';
export { defineController, defineShared, isPaused, type Controller } from './authoring/controller.ts';
export { flowYaml } from './authoring/flow-yaml.ts';
export { defineOperator, type Operator } from './authoring/operator.ts';
export type {
  Applied,
  Call,
  Child,
  Context,
  Expiry,
  Loss,
  Notice,
  Observation,
  Outcome,
  Problem,
  Sample,
  Source,
} from './authoring/plan.ts';
export { partialSpec } from './authoring/partial-spec.ts';
export { PodHealth, podIssues, workloadProblems } from './authoring/pod-health.ts';
export { invalid, isProblem, reconciling, stalled, waiting } from './authoring/problems.ts';
export { rollout } from './authoring/rollout.ts';
export { secretData, secretText } from './authoring/secret-data.ts';
export { runOperator } from './cli/main.ts';
export { isStrayCopy } from './loop/reconcile/generated-secrets.ts';
