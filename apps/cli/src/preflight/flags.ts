export const PREFLIGHT_FLAGS = {} as const;
