export const BACKUP_FLAGS = {
  file: { type: 'string', value: 'FILE', help: 'The backup. A restore also takes - for standard input.' },
} as const;
