export const ANNOTATE_FLAGS = {} as const;
