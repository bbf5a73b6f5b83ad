export { flagName } from './flags/flags.ts';
export { serveFlags } from './flags/settings.ts';
export { isConfig } from './preview/applied-config.ts';
export { isWatched } from './preview/selector.ts';
