// Moves the records in released/ on to today's CRDs, unless those are stricter. Run it after setting a new version.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { loadOperator } from '../generate/project.ts';
import { command, UserError } from '../workspace.ts';
import { OFFERS } from './offers.ts';
import { ownsCrds } from './operator-bundle.ts';
import { parseRecord, readRecord, recordOf, recordPath, upgradeObstacles } from './released.ts';

await command(async () => {
  for (const operator of (await Promise.all(Object.keys(OFFERS).map(loadOperator))).filter(ownsCrds)) {
    const [record, path] = [recordOf(operator), recordPath(operator)];
    const obstacles = upgradeObstacles(readRecord(operator), parseRecord(record));
    if (obstacles.length > 0) {
      const advice = `If no bundle with the recorded schema was released, delete ${path} and run this again.`;
      throw new UserError(['OLM v1 may refuse this upgrade:', ...obstacles, advice].join('\n'));
    }
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, record);
  }
});
