// node tools/run.js release TAG: checks the tag, and prints what it releases as an output for the release workflow.
import { declaredRelease } from '../release.ts';
import { command } from '../workspace.ts';

await command(() => {
  console.log(`packages=${declaredRelease(process.argv[2] ?? '').packages.join(' ')}`);
  return Promise.resolve();
});
