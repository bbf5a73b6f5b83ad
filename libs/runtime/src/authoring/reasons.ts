/** The runtime's reasons and condition types that code acts on. docs/troubleshooting.md explains each. */
export const Reason = {
  ApprovalGiven: 'ApprovalGiven',
  ApprovalNeeded: 'ApprovalNeeded',
  Approved: 'Approved',
  Contested: 'Contested',
  FieldsVanished: 'FieldsVanished',
  InvalidRestartWindow: 'InvalidRestartWindow',
  OutsideRestartWindow: 'OutsideRestartWindow',
  Paused: 'Paused',
  ReconcileHandled: 'ReconcileHandled',
  Restoring: 'Restoring',
  RolloutBlocked: 'RolloutBlocked',
  RolloutHalted: 'RolloutHalted',
  UnhealthyPods: 'UnhealthyPods',
  UpdatePending: 'UpdatePending',
} as const;
