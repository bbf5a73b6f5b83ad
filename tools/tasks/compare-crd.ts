import { parseArgs } from 'node:util';
import { printable } from '@flotilla/json';
import { crdsOf } from '@flotilla/manifests/generate';
import { differences } from '../crds/compare.ts';
import { definitionOf } from '../crds/crd.ts';
import { crdsAt } from '../crds/files.ts';
import { OPERATORS, loadOperator } from '../generate/project.ts';
import { UserError } from '../workspace.ts';

const USAGE = `Usage: npm run -s compare-crd -- PATH... [--no-limits]
Takes CRDs of an original, and lists what ours of the same name would refuse or drop.
A PATH is a YAML or JSON file, a folder, or - for standard input.

  --no-limits   leave out bounds, patterns, formats and rules

Exits with 0 if there is nothing to list, 1 if there is, and 2 if something could not be compared.`;

async function compare(): Promise<number> {
  const flag = { type: 'boolean' } as const;
  const options = { 'no-limits': flag, help: { ...flag, short: 'h' } };
  const { values, positionals } = parseArgs({ allowPositionals: true, options });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  if (positionals.length === 0) throw new UserError(USAGE);
  const operators = await Promise.all(OPERATORS.map(loadOperator));
  const ours = operators.flatMap(({ apis }) => crdsOf(apis)).map(definitionOf);
  // npm runs a script at the root, wherever it was typed.
  const cwd = process.env.INIT_CWD ?? process.cwd();
  const all = (await Promise.all([...new Set(positionals)].map((path) => crdsAt(path, cwd)))).flat();

  const faults = all.filter((one) => typeof one === 'string');
  const counts: number[] = [];
  for (const { file, crd } of all.filter((one) => typeof one !== 'string')) {
    const own = ours.find(({ name }) => name === crd.name);
    const lines = own ? differences(crd, own, !values['no-limits']) : ['we have no CRD of this name'];
    const title = `${crd.name} (${file})${lines.length > 0 ? '' : ': nothing to list'}`;
    console.log([title, ...lines.map((line) => `  ${line}`)].map(printable).join('\n'));
    if (own) counts.push(lines.length);
  }
  if (counts.length + faults.length === 0)
    faults.push(`None has the name of one of ours: ${ours.map(({ name }) => name).join(', ')}`);
  for (const fault of faults) console.error(printable(fault));
  return faults.length > 0 ? 2 : Number(counts.some(Boolean));
}

// `command` would exit with 1, which here means a difference.
process.exitCode = await compare().catch((error: unknown) => {
  console.error(error instanceof UserError || (error instanceof Error && 'code' in error) ? error.message : error);
  return 2;
});
