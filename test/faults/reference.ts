import assert from 'node:assert/strict';
import { RequestFailed, type AnyObj } from '../harness/index.ts';
import type { TestEnvironment } from './environment.ts';
import type { State } from './state.ts';

/** What an undisturbed run of the scenario gives: create with the first spec, change to the second, delete. */
export interface Reference {
  readonly first: State;
  readonly second: State;
  readonly gone: State;
  /** The children of the first spec. */
  readonly children: readonly AnyObj[];
}

/** One disturbed run. It starts with the inputs in place and the operator stopped. */
export interface Trial {
  readonly name: string;
  run(): Promise<void>;
}

export type FaultClass = (env: TestEnvironment, reference: Reference) => Trial[] | Promise<Trial[]>;

/** With no node, a workload never finishes its rollout. */
export const isHealthy = ({ reason }: Record<string, unknown>): boolean =>
  reason === 'Reconciled' || reason === 'RollingOut';

export async function runUndisturbed(env: TestEnvironment): Promise<Reference> {
  const { subject } = env;
  const settleOn = async (spec: object): Promise<State> => {
    await env.apply(spec);
    await env.until(async () => {
      const ready = await env.reported();
      assert.ok(isHealthy(ready), JSON.stringify(ready));
    });
    await env.quiet();
    return env.state();
  };
  await env.reset();
  await env.operator.start();
  const first = await settleOn(subject.first);
  const children = await env.children();
  const second = await settleOn(subject.second);
  assert.notDeepEqual(first, second);
  await env.remove();
  await env.until(async () => !(await env.resource()) && (await env.children()).length === 0);
  await env.quiet();
  return { first, second, gone: await env.state(), children };
}

/** Starts the operator, and brings the resource to its first state. */
export async function begin(env: TestEnvironment, reference: Reference): Promise<void> {
  await env.operator.start();
  await env.apply(env.subject.first);
  await env.reaches(reference.first);
}

export async function runScenario(env: TestEnvironment, reference: Reference): Promise<void> {
  await begin(env, reference);
  await env.apply(env.subject.second);
  await env.reaches(reference.second);
  await env.remove();
  await env.reaches(reference.gone);
}

/** False if the API server refuses the write as invalid. */
export function isAccepted(write: Promise<unknown>): Promise<boolean> {
  return write.then(
    () => true,
    (error: unknown) => {
      if (error instanceof RequestFailed && error.code === 422) return false;
      throw error;
    },
  );
}

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);
