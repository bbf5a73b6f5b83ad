// Moves the records in released/ on to today's CRDs, unless those are stricter. Run it after setting a new version.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { command, UserError } from '../workspace.ts';
import { CRD_OWNERS, readRecord, recordOf, recordPath, upgradeObstacles } from './released.ts';

/** Descriptions may change freely. */
const undescribed = (key: string, value: unknown): unknown =>
  key === 'description' && typeof value === 'string' ? undefined : value;

await command(async () => {
  for (const operator of CRD_OWNERS) {
    const [record, path] = [recordOf(operator), recordPath(operator)];
    const obstacles = upgradeObstacles(readRecord(operator), record);
    if (obstacles.length > 0) {
      const advice = `If no bundle with the recorded schema was released, delete ${path} and run this again.`;
      throw new UserError(['OLM v1 may refuse this upgrade:', ...obstacles, advice].join('\n'));
    }
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, record.map((one) => `${JSON.stringify(one, undescribed)}\n`).join(''));
  }
});
