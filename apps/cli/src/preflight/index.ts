export { preflight } from './command.ts';
