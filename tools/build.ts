// Usage: node tools/build.ts [--clean] [operator...]
import { relative } from 'node:path';
import { parseArgs } from 'node:util';
import { bundleOperator } from './bundle.ts';
import { chooseApps, command, root, version } from './workspace.ts';

await command(async () => {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { clean: { type: 'boolean' } } });
  for (const name of chooseApps(positionals))
    console.log(relative(root, await bundleOperator(name, { ...values, version: version(name) })));
});
