import { asError } from '@flotilla/kube-client';
import { exit, UsageError } from '@flotilla/runtime/internal';
import { warn } from './output/terminal.ts';
import { run } from './run.ts';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', () => undefined);
const code = await run(process.argv.slice(2)).catch((error: unknown) => {
  warn([`flotilla: ${asError(error).message}`, ...(error instanceof UsageError ? ['Try flotilla --help.'] : [])]);
  return 2;
});
// Exiting drops what a pipe has not taken yet.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
await exit(code);
