import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as z from 'zod';
import { scratchFolder } from './local/processes.ts';
import { foreground } from './foreground.ts';

export interface Tally {
  readonly passed: number;
  readonly failed: number;
  readonly skipped: number;
  /** A line for each failed test, and for each file that failed outside its tests. */
  readonly failures?: readonly string[];
}

const Test = z.object({ status: z.string(), fullName: z.string(), failureMessages: z.array(z.string()).nullish() });
const File = z.object({ name: z.string(), status: z.string(), message: z.string(), assertionResults: z.array(Test) });
const Report = z.object({ testResults: z.array(File) });

function failuresOf({ name, status, message, assertionResults }: z.infer<typeof File>): string[] {
  const line = (what: string, cause = ''): string => `${what}: ${cause.split('\n', 1).join('').slice(0, 200)}`;
  const file = relative('.', name);
  const tests = assertionResults
    .filter((test) => test.status === 'failed')
    .map(({ fullName, failureMessages }) => line(`${file} > ${fullName}`, failureMessages?.[0]));
  return tests.length === 0 && status === 'failed' ? [line(file, message)] : tests;
}

/** Runs vitest. A file that does not load or set up counts as a failure, and so does an error outside any test. */
export async function runVitest(args: readonly string[], launcher: readonly string[] = []): Promise<Tally> {
  const file = join(scratchFolder('report'), 'report.json');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${file}`];
  const [program = 'vitest', ...rest] = [...launcher, 'vitest', 'run', ...reporters, ...args];
  const code = await foreground(program, rest);

  const files = existsSync(file) ? Report.parse(JSON.parse(readFileSync(file, 'utf8'))).testResults : [];
  const tests = files.flatMap(({ assertionResults }) => assertionResults);
  const count = (wanted: string): number => tests.filter(({ status }) => status === wanted).length;
  const failures = files.flatMap(failuresOf);
  if (code !== 0 && failures.length === 0) failures.push(`vitest ended with ${code}, outside any test: see above`);
  return {
    passed: count('passed'),
    failed: failures.length,
    skipped: tests.length - count('passed') - count('failed'),
    failures,
  };
}

/** Prints the failures and the closing line, and sets the exit code. */
export function conclude(tallies: readonly Tally[]): void {
  const sum = (field: 'passed' | 'failed' | 'skipped'): number =>
    tallies.reduce((total, tally) => total + tally[field], 0);
  for (const failure of tallies.flatMap(({ failures = [] }) => failures)) console.log(`Failed: ${failure}`);
  if (sum('skipped') > 0) console.log(`${sum('skipped')} tests were skipped.`);
  console.log(`${sum('passed')} passed, ${sum('failed')} failed`);
  process.exitCode = sum('failed') > 0 ? 1 : 0;
}
