import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { scratchFolder } from './local/processes.ts';
import { bundledPackages, noticesOf } from './notices.ts';

const pkg = (path: string, version: string, files: Record<string, string>) => {
  const manifest = { name: path.split('/node_modules/').at(-1), version, sideEffects: false };
  const all = { 'package.json': JSON.stringify(manifest), 'index.js': 'export default Math.random();', ...files };
  return Object.entries(all).map(([name, text]) => [`node_modules/${path}/${name}`, text]);
};

async function notices(contents: string, ...packages: string[][][]) {
  const base = scratchFolder();
  for (const [path, text] of packages.flat()) {
    mkdirSync(dirname(join(base, path)), { recursive: true });
    writeFileSync(join(base, path), text);
  }
  const options = { absWorkingDir: base, bundle: true, write: false, metafile: true } as const;
  return noticesOf(
    bundledPackages((await build({ stdin: { contents, resolveDir: base }, ...options })).metafile, base),
  );
}

test('the notices are those of the code that is in the bundle', async () => {
  const text = await notices(
    `import a from '@scope/a'; import b from 'b'; import unused from 'unused'; console.log(a, b);`,
    pkg('@scope/a', '1.0.0', {
      'index.js': `import b from 'b'; import copied from './vendor/x/index.js'; export default b + copied;`,
      'License.md': 'Licence of a',
      NOTICE: 'Notice of a',
      'license.js': 'not a text',
      'vendor/x/index.js': 'export default Date.now();',
      'vendor/COPYING': 'Licence of the copy',
      'other/LICENSE': 'Licence of code that is left out',
    }),
    pkg('@scope/a/node_modules/b', '1.0.0', { 'LICENCE-MIT': 'Licence of the old b' }),
    pkg('b', '2.0.0', { LICENSE: 'Licence of the new b' }),
    pkg('unused', '1.0.0', {}),
  );
  expect(text.match(/^(\S+ \d.*|(Licence|Notice|not) .*)$/gm)).toEqual([
    ...['@scope/a 1.0.0', 'Licence of a', 'Notice of a', 'Licence of the copy'],
    ...['b 1.0.0', 'Licence of the old b', 'b 2.0.0', 'Licence of the new b'],
  ]);
});

test.each([{}, { NOTICE: 'Only a notice' }, { LICENSE: '\n' }])('a bundled package with %j is refused', (files) =>
  expect(notices(`import a from 'a'; console.log(a);`, pkg('a', '1.0.0', files))).rejects.toThrow(
    /^a 1.0.0 cannot be bundled: .* has no licence text/,
  ),
);
