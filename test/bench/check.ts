// `flotilla check` over repositories of meshes, by turns with the command of another checkout.
import { join } from 'node:path';
import { folderWith, main, mesh } from '../cli/command.ts';
import { attempt } from '../harness/index.ts';
import { endedChildrenCpuSeconds, median, range } from './measure.ts';
import type { Row } from './rig.ts';

/** `limit` is of the CPU time over 0.2.0's. With `--base` it is half as much again. */
const CASES = [
  { name: 'plain', size: 2000, fields: '', limit: 0.4 },
  { name: 'hardened', size: 200, fields: 'hardened: true', limit: 0.2 },
] as const;

/** A file for each mesh, and twenty to a namespace. The head has another image in one. */
function repository(size: number, fields: string): string {
  const files = ['base', 'head'].flatMap((side) =>
    range(size).map((index): [string, string] => {
      const team = `team-${Math.floor(index / 20)}`;
      const spec = `{deploymentPlan: {image: ${index === 1 ? side : 'router'}}, ${fields}}`;
      return [`${side}/${team}/r${index}.yaml`, mesh(`r${index}, namespace: ${team}`, spec)];
    }),
  );
  return folderWith(Object.fromEntries(files));
}

async function cpuSeconds(program: string, cwd: string, withBase = false): Promise<number> {
  const before = endedChildrenCpuSeconds();
  const args = [program, 'check', '-f', 'head', ...(withBase ? ['--base', 'base'] : [])];
  const { code, stdout, stderr } = await attempt(process.execPath, args, { cwd });
  if (code !== 0 || !stdout.includes(withBase ? 'restart 1 workload' : '0 errors, 0 warnings'))
    throw new Error(`check went wrong: ${stdout.slice(-500)}${stderr}`);
  return endedChildrenCpuSeconds() - before;
}

/** `against` is a checkout of 0.2.0, in which `npm run build` has been run. */
export async function check(runs: number, against: string | undefined): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { name, size, fields, limit } of CASES) {
    const [whole, quarter] = [repository(size, fields), repository(size / 4, fields)];
    const times: number[][] = [];
    while (times.length < runs)
      times.push([
        await cpuSeconds(main, whole),
        await cpuSeconds(main, whole, true),
        await cpuSeconds(main, quarter, true),
        against === undefined ? NaN : await cpuSeconds(join(against, 'dist/apps/cli/main.mjs'), whole),
      ]);
    const [alone = NaN, compared = NaN, small = NaN, former = NaN] = range(4).map((column) =>
      median(times.map((row) => row[column] ?? NaN)),
    );
    const title = `check, ${size} ${name} meshes`;
    rows.push(
      { measure: `${title}: CPU s`, value: alone },
      { measure: `${title}, with --base: CPU s`, value: compared },
      { measure: `${title}, with --base: over without`, value: compared / alone, limit: 1.5 },
      { measure: `${title}, with --base: for each, over a quarter as many`, value: compared / small / 4, limit: 1.1 },
    );
    if (against !== undefined)
      rows.push(
        { measure: `${title}: over 0.2.0's`, value: alone / former, limit },
        {
          measure: `${title}, with --base: over 0.2.0's without`,
          value: compared / former,
          limit: Number((1.5 * limit).toFixed(2)),
        },
      );
  }
  return rows;
}
