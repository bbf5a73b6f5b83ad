// node tools/run.js release TAG: prints what the tag releases, as outputs for the release workflow.
import { releaseOf } from '../release.ts';
import { chooseOperators, command, declaredVersion } from '../workspace.ts';

await command(() => {
  const versions = new Map(chooseOperators().map((name) => [name, declaredVersion(name)]));
  const { version, operators, packages } = releaseOf(process.argv[2] ?? '', declaredVersion(), versions);
  console.log(`version=${version}\noperators=${JSON.stringify(operators)}\npackages=${packages.join(' ')}`);
  return Promise.resolve();
});
