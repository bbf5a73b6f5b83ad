// node tools/run.js release TAG: checks the tag, and prints what it releases as outputs for the release workflow.
import { declaredRelease } from '../release.ts';
import { command } from '../workspace.ts';

await command(() => {
  const { packages, isPrerelease } = declaredRelease(process.argv[2] ?? '');
  console.log(`packages=${packages.join(' ')}\nprerelease=${String(isPrerelease)}`);
  return Promise.resolve();
});
