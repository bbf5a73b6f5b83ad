import { Unknown } from '@flotilla/informers';
import { asError } from '@flotilla/kube-client';
import type { Stored } from '@flotilla/manifests';
import { Owner } from '@flotilla/owner-refs';
import type { Controller, Planned } from '../authoring/controller.ts';
import type { Generated } from './generated.ts';
import type { Problem } from '../authoring/plan.ts';
import { waiting } from '../authoring/problems.ts';
import { Assessment } from './children.ts';
import type { Ledger } from './ledger.ts';
import type { Memory } from './memory.ts';
import { Pass } from './pass.ts';
import type { Services } from './services.ts';

/** A read that fails for less than this is retried without a word, so that a hiccup flips no status. */
const READ_GRACE_MS = 5000;

export interface Subject {
  readonly services: Services;
  readonly controller: Controller;
  readonly memory: Memory;
  readonly generated: Generated;
  readonly ledger: Ledger;
}

/** What one pass concluded. */
export interface Decision {
  readonly pass: Pass;
  readonly planned: Planned;
  readonly assessment: Assessment;
  /** Set if the plan did not run to its end. `planned` then asks for nothing but the status that says so. */
  readonly fault?: { readonly error: Error; readonly panic: boolean };
}

/** Plans, and compares the outcome with the cache. Returns the `Unknown` to find out first, if a read was one. */
export function decide(
  subject: Subject,
  resource: Stored | undefined,
): Decision | { readonly pass: Pass; readonly unknown: Unknown } {
  const { services, controller, memory, generated, ledger } = subject;
  const pass = new Pass(services, memory, new Owner(resource ?? controller.name, controller.declaration));
  try {
    const planned = controller.plan(resource, pass.context(generated));
    if (pass.unknown) return { pass, unknown: pass.unknown };
    const prunable = controller.declaration.uses
      .filter(({ access }) => access === 'own')
      .map(({ kind, only }) => ({ kind, ...only }));
    const assessment = new Assessment(pass, planned.children, ledger, prunable);
    memory.unreadableSince = undefined;
    return { pass, planned, assessment };
  } catch (error) {
    const unknown = pass.unknown ?? error;
    if (unknown instanceof Unknown) return { pass, unknown };
    // The error's text stays out of the status, as nobody has vetted it for secrets.
    const problem = waiting('InternalError', 'The operator could not work out what to do; its log has the cause');
    return withoutPlan(subject, pass, problem, { error: asError(error), panic: true });
  }
}

/** The decision when finding out an `Unknown` has failed. Throws until that has gone on for long enough to report. */
export function unreadable(subject: Subject, pass: Pass, unknown: Unknown, cause: unknown): Decision {
  const error = new Error(`Cannot read ${unknown.message}: ${asError(cause).message}`, { cause });
  const since = (subject.memory.unreadableSince ??= pass.now);
  if (subject.services.clock.now() - since < READ_GRACE_MS) throw error;
  return withoutPlan(subject, pass, waiting('ReadFailed', error.message), { error, panic: false });
}

function withoutPlan(
  { controller, ledger, memory }: Subject,
  pass: Pass,
  problem: Problem,
  fault: Decision['fault'],
): Decision {
  const planned = { ...controller.unplanned(pass.owner.resource), problems: [problem], gauges: memory.gauges };
  return { pass, planned, assessment: new Assessment(pass, undefined, ledger, []), fault };
}
