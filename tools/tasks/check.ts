// node tools/run.js check lint|typecheck PATH...: checks some folders, and loads only what they import.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { foreground } from '../foreground.ts';
import { UserError, command, root } from '../workspace.ts';

await command(async () => {
  const [check, ...paths] = process.argv.slice(2);
  const [first] = paths;
  if ((check !== 'lint' && check !== 'typecheck') || first === undefined) {
    throw new UserError('Usage: node tools/run.js check lint|typecheck PATH...');
  }
  const config = join(root, '.nx/tsconfig', first, `${check}.json`);
  const exclude = ['**/node_modules', ...(check === 'typecheck' ? ['**/*.test.ts'] : [])];
  const inRoot = (path: string): string => join(root, path);
  await mkdir(dirname(config), { recursive: true });
  await writeFile(
    config,
    JSON.stringify({ extends: inRoot('tsconfig.json'), include: paths.map(inRoot), exclude: exclude.map(inRoot) }),
  );
  process.exitCode = await (check === 'lint'
    ? foreground('eslint', ['--max-warnings=0', ...paths], { env: { ...process.env, FLOTILLA_TSCONFIG: config } })
    : foreground('tsc', ['-p', config]));
});
