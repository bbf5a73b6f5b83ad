// What to do next. It goes by the runtime's own reasons and by the tree, so it holds for every operator.
import { Reason, type Obj } from '@flotilla/runtime';
import { RESTART_WINDOW } from '@flotilla/runtime/internal';
import { holds, type State } from '../cluster/state.ts';
import { argumentsFor } from '../operators.ts';
import { adviceOnIssuance } from './cert-manager.ts';
import type { TreeNode } from './tree-node.ts';
import type { Tree } from './tree.ts';

export function adviceFor(resource: Obj, state: State, { children, inputs, suspects }: Tree): string[] {
  const name = argumentsFor(resource);
  const where = ({ kind, name, namespace }: TreeNode): string => argumentsFor({ kind, metadata: { name, namespace } });
  const byReason = new Map<string, string>([
    [Reason.Paused, `End the pause: flotilla resume ${name}`],
    ['InvalidSpec', `Correct the field that the message names: kubectl edit ${name}`],
    [Reason.FieldsVanished, "Install the CRD of the operator's version, and apply the manifest again."],
    ['Conflict', 'Give this resource another name, or move the object that the message names to another.'],
    [Reason.Contested, 'Stop the other writer that the message names, such as the former operator.'],
    ['ChildRefused', `Remove the cause of the refusal, then: flotilla reconcile ${name}`],
    ['WriteFailed', `Remove the cause of the failure, then: flotilla reconcile ${name}`],
    ['NotObserved', 'Wait a few seconds for the operator.'],
  ]);
  const [pod] = children.flatMap(({ pods = [] }) => pods).filter((node) => node.state === 'unhealthy');
  const workload = children.find((node) => node.pods && node.state === 'unhealthy');

  const advice = [
    state.noOperator && `Start the operator, or have it watch this resource: ${state.noOperator}.`,
    holds(resource, Reason.Restoring) &&
      'Restore the Secrets that the message names. The operator then goes on by itself.',
    holds(resource, Reason.RolloutHalted) &&
      "Other resources wait for this one. Make it healthy, or roll back the operator's last upgrade.",
    byReason.get(state.reason),
    state.approvalNeeded && `If you want that change: flotilla approve ${name}`,
    ...[...children, ...inputs].flatMap(({ name, issuance }) => (issuance ? adviceOnIssuance(name, issuance) : [])),
    ...(state.health === 'ready' ? [] : inputs).map((input) => {
      if (input.issuance) return undefined;
      const title = `${input.kind} ${input.name}${input.namespace === undefined ? '' : ` in ${input.namespace}`}`;
      if (input.state === 'missing') return `Create ${title}. The operator then goes on by itself.`;
      return suspects.includes(input) && `Have someone who may read it check ${title}.`;
    }),
    pod && `Look at the pod: kubectl describe ${where(pod)}`,
    pod?.detail.includes('exit code') && `Read its last log: kubectl logs --previous ${where(pod)}`,
    workload &&
      !pod &&
      !inputs.some((input) => input.state === 'missing') &&
      `Look at the workload: kubectl describe ${where(workload)}`,
    holds(resource, Reason.InvalidRestartWindow) &&
      `Correct the window: kubectl annotate --overwrite ${name} --field-manager=flotilla ${RESTART_WINDOW}='DAYS HH:MM-HH:MM ZONE'`,
    state.updatePending &&
      ((state.nextRestart?.waitsFor ?? 'Turn') === 'Turn'
        ? 'An update waits for its turn. If it stays, find the resource that halts it: flotilla status -A'
        : `To restart now: flotilla restart ${name}`),
  ].filter((line) => typeof line === 'string');
  if (advice.length > 0 || state.health === 'ready') return advice;
  return [
    state.health === 'reconciling'
      ? 'Wait for the operator.'
      : `Remove the cause that the message names, then: flotilla reconcile ${name}`,
  ];
}
