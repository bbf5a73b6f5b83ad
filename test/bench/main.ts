import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { table } from '../../tools/generate/fields.ts';
import { drawChart } from './chart.ts';
import { convergeOnce, convergeRows, type Run } from './converge.ts';
import { keypairs, vrouters } from './large.ts';
import { range } from './measure.ts';
import { bystanders, churn, idle, shards } from './memory.ts';
import { progress, type Row } from './rig.ts';
import { scale } from './scale.ts';
import { stalls } from './stalls.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    sizes: { type: 'string', default: '500,2000' },
    namespaces: { type: 'string', default: '1' },
    resources: { type: 'string', default: '10000' },
    memory: { type: 'string', default: '1Gi' },
    runs: { type: 'string', default: '3' },
    minutes: { type: 'string', default: '20' },
    against: { type: 'string' },
    chart: { type: 'string' },
    operators: { type: 'string' },
    help: { type: 'boolean', default: false },
  },
});

const PARTS = new Map<string, () => Promise<Row[]>>(
  Object.entries({
    converge,
    idle,
    bystanders,
    shards,
    keypairs,
    vrouters,
    stalls: () => stalls(values.operators?.split(',')),
    churn: () => churn(whole('minutes', values.minutes)),
    // Importing it builds the command.
    check: async () =>
      (await import('./check.ts')).check(whole('runs', values.runs), values.against && resolve(values.against)),
    scale: () => scale(whole('resources', values.resources), values.memory),
  }),
);
const BY_DEFAULT = [...PARTS.keys()].filter((name) => name !== 'scale');
const USAGE = `Usage: npm run bench -- [PART...] [OPTION...]
Parts that run by default: ${BY_DEFAULT.join(' ')}
Only when named: scale

Options, with their defaults:
  converge  --sizes=500,2000 --runs=3 --namespaces=1, and --chart=FILE.svg to draw the result
  stalls    --operators=NAME,... (default: all five)
  churn     --minutes=20
  check     --runs=3, and --against=FOLDER, a built checkout of 0.2.0 to run by turns
  scale     --resources=10000 --memory=1Gi (the chart's memory limit)`;

function refuse(reason: string): never {
  console.error(`${reason}\n${USAGE}`);
  return process.exit(2);
}

function whole(flag: string, text: string): number {
  return /^[1-9]\d*$/.test(text) ? Number(text) : refuse(`--${flag} takes whole numbers above 0, not "${text}"`);
}

async function converge(): Promise<Row[]> {
  const sizes = values.sizes.split(',').map((size) => whole('sizes', size));
  const namespaces = whole('namespaces', values.namespaces);
  const runs: Run[] = [];
  for (const size of range(whole('runs', values.runs)).flatMap(() => sizes))
    runs.push(await convergeOnce(size, namespaces));
  if (values.chart !== undefined) writeFileSync(values.chart, drawChart(runs));
  return convergeRows(runs);
}

if (values.help) {
  console.log(USAGE);
  process.exit(0);
}
if (process.platform !== 'linux') refuse('The benchmark reads /proc, so it needs Linux');
const chosen = (positionals.length > 0 ? positionals : BY_DEFAULT).map((name) => ({
  name,
  run: PARTS.get(name) ?? refuse(`There is no part "${name}"`),
}));
const rows: Row[] = [];
for (const { name, run } of chosen) {
  progress(name);
  const found = await run();
  for (const { measure, value } of found) progress(`  ${measure}: ${value.toFixed(2)}`);
  rows.push(...found);
}

const isMissed = ({ value, limit }: Row): boolean => limit !== undefined && !(value <= limit);
const cells = rows.map((row) => [
  row.measure,
  String(Number(row.value.toFixed(2))),
  row.limit === undefined ? '' : `${row.limit}${isMissed(row) ? ' MISSED' : ''}`,
]);
console.log(`\n${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown CPU'}, Node ${process.version}\n`);
console.log(table(['Measure', 'Result', 'At most'], cells));
process.exit(rows.some(isMissed) ? 1 : 0);
