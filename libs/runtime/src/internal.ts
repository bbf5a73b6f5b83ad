// For apps/cli alone. Nothing here is public, and any of it may change.
export { PAUSED } from './authoring/controller.ts';
export { VERSION } from './authoring/version.ts';
export { exit } from './cli/exit.ts';
export { checkFlags, readFlags, UsageError } from './cli/flags.ts';
export { childFlags, clusterFlags, serveFlags } from './cli/settings.ts';
export { nameOf } from './preview/display.ts';
