export const BACKUP_FLAGS = {} as const;
