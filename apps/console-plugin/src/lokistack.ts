import { waiting, type Context, type Problem } from '@flotilla/runtime';
import type { Spec, Status } from './api.ts';
import { lokiStackOf, lokiStackRefusals } from './config/loki.ts';
import { LokiStack } from './kinds.ts';
import { someOf } from './text.ts';

/** Every reason given here starts with it. */
export const LOKISTACK_REASON = 'LokiStack';

export interface StackHealth {
  readonly status: { readonly state: string; readonly reason: string; readonly message: string };
  /** Empty unless the LokiStack is pending. */
  readonly problems: readonly Problem[];
}

/** Undefined unless a LokiStack is in use. */
export function lokiStackHealth(spec: Spec, context: Context): StackHealth | undefined {
  if (!spec.loki.enable || spec.loki.mode !== 'LokiStack' || lokiStackRefusals(spec).length > 0) return undefined;
  const { name, namespace } = lokiStackOf(spec);
  const { state, cause, text } = context.serves(LokiStack)
    ? judge(context.get(LokiStack, name, namespace))
    : { state: 'Failure', cause: 'Missing', text: 'does not exist: the cluster does not serve loki.grafana.com/v1' };
  const status = { state, reason: LOKISTACK_REASON + cause, message: `LokiStack ${namespace}/${name} ${text}` };
  const pending = state === 'Failure' || state === 'InProgress';
  return { status, problems: pending ? [waiting(status.reason, status.message)] : [] };
}

/** Out of LokiStack mode, only an entry about a LokiStack is stale: any other is left as found. */
export function integrations(stored: Status['integrations'], stack: StackHealth | undefined): Status['integrations'] {
  if (stack) return { ...stored, loki: stack.status };
  const { loki, ...others } = stored ?? {};
  if (!loki?.reason?.startsWith(LOKISTACK_REASON)) return stored;
  return Object.keys(others).length > 0 ? others : undefined;
}

function judge(stack: LokiStack | undefined): { state: string; cause: string; text: string } {
  if (!stack) return { state: 'Failure', cause: 'Missing', text: 'does not exist' };
  const failing = [...conditions(stack, /error|degraded|failed/i, true), ...pods(stack, 'Failed')];
  if (failing.length > 0) return { state: 'Failure', cause: 'Failing', text: `is failing: ${someOf(failing, '; ')}` };
  const unready = [...conditions(stack, /^Ready$/, false), ...pods(stack, 'Pending'), ...pods(stack, 'Unknown')];
  if (unready.length > 0)
    return { state: 'InProgress', cause: 'NotReady', text: `is not ready: ${someOf(unready, '; ')}` };
  const warnings = conditions(stack, /warning/i, true);
  if (warnings.length > 0) return { state: 'Degraded', cause: 'Warnings', text: `warns: ${someOf(warnings, '; ')}` };
  return { state: 'Ready', cause: 'Ready', text: 'is ready' };
}

function conditions(stack: LokiStack, types: RegExp, holding: boolean): string[] {
  return (stack.status?.conditions ?? [])
    .filter(({ type, status }) => types.test(type) && (status === 'True') === holding)
    .map(({ type, status, reason, message }) => [reason ?? `${type}=${status}`, message].filter(Boolean).join(': '));
}

function pods(stack: LokiStack, phase: string): string[] {
  return Object.values(stack.status?.components ?? {})
    .flatMap((phases) => phases?.[phase] ?? [])
    .map((pod) => `pod ${pod} is ${phase}`);
}
