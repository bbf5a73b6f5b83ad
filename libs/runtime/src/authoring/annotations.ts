// The annotations on a custom resource that the runtime reads. Their names are part of every operator's API.

export const PAUSED = 'flotilla.io/paused';
export const APPROVE = 'flotilla.io/approve';
export const RECONCILE = 'flotilla.io/reconcile';
export const RESTART = 'flotilla.io/restart';
export const RESTART_WINDOW = 'flotilla.io/restart-window';

// The runtime writes only these.
export const GENERATED_SECRETS = 'flotilla.io/generated-secrets';
export const VANISHED_FIELDS = 'flotilla.io/vanished-fields';
