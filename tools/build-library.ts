// Usage: node tools/build-library.ts LIBRARY...
import { join } from 'node:path';
import { buildLibrary } from './library.ts';
import { command, root, version } from './workspace.ts';

await command(async () => {
  for (const name of process.argv.slice(2)) {
    await buildLibrary(name, join(root, 'dist/libs', name), version());
    console.log(`dist/libs/${name}`);
  }
});
