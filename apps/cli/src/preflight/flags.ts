export const PREFLIGHT_FLAGS = {
  'keep-running': {
    type: 'string',
    multiple: true,
    value: 'NAMESPACE/NAME',
    help: 'A workload that looks like the original, but writes none of the objects that are taken over.',
  },
} as const;
