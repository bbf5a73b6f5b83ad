export const ANNOTATE_FLAGS = {
  all: { type: 'boolean', help: 'Every resource in the namespace, or with -A in the cluster. A KIND narrows that.' },
} as const;
