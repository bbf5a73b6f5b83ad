// The annotations on a custom resource that the runtime reads. Their names are part of every operator's API.

export const PAUSED = 'flotilla.io/paused';
export const APPROVE = 'flotilla.io/approve';
export const RECONCILE = 'flotilla.io/reconcile';
/** The only one that the runtime writes. */
export const GENERATED_SECRETS = 'flotilla.io/generated-secrets';
