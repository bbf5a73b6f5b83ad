// All text leaves through this file, so that nothing from a cluster or a file can act on the terminal.
import { createInterface } from 'node:readline';
import { styleText } from 'node:util';
import { printable } from '@flotilla/json';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Span = string | { readonly text: string; readonly style: Style | undefined };
export type Line = Span | readonly Span[];

/** Work that ends sooner shows no progress. */
const PROGRESS_MS = process.stderr.isTTY ? 1000 : 5000;

export const styled = (style: Style | undefined, text: string): Span => ({ text, style });
const spansOf = (line: Line): readonly Span[] => [line].flat();
const textOf = (span: Span): string => printable(typeof span === 'string' ? span : span.text);
export const plain = (line: Line): string => spansOf(line).map(textOf).join('');

let progressShown = false;
let progressHeld = false;

function clearProgress(): void {
  if (progressShown) process.stderr.write('\r\x1b[K');
  progressShown = false;
}

function write(stream: NodeJS.WriteStream, lines: readonly Line[]): void {
  clearProgress();
  // styleText also obeys NO_COLOR.
  const paint = (span: Span): string =>
    typeof span !== 'string' && span.style && stream.isTTY
      ? styleText(span.style, textOf(span), { stream })
      : textOf(span);
  stream.write(lines.map((line) => `${spansOf(line).map(paint).join('')}\n`).join(''));
}

export function print(lines: readonly Line[]): void {
  write(process.stdout, lines);
}

export function warn(lines: readonly Line[]): void {
  write(process.stderr, lines);
}

/** Whether a person would see a question, and could answer it. */
export const canAsk = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

/** Only a yes is true. `printed` is what the question is about, and is repeated if it did not reach the terminal. */
export async function confirm(printed: readonly Line[], question: string): Promise<boolean> {
  if (process.stdin.readableEnded) return false;
  if (!process.stdout.isTTY) warn(printed);
  process.stderr.write(`${printable(question)} [y/N] `);
  // The terminal itself edits the line, so Ctrl-C ends the whole command.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const answer = await new Promise<string | undefined>((resolve) => lines.once('line', resolve).once('close', resolve));
  lines.close();
  if (answer === undefined) warn(['']);
  return /^y(es)?$/i.test(answer?.trim() ?? '');
}

export function printJson(value: unknown): void {
  // What JSON.stringify leaves bare is escaped in JSON's own way.
  print(JSON.stringify(value, undefined, 2).split('\n'));
}

/** Pads the cells to columns. */
export function table(rows: readonly (readonly Span[])[]): Line[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((width, row) => Math.max(width, textOf(row[column] ?? '').length), 0),
  );
  return rows.map((row) =>
    row.flatMap((cell, column) => [
      cell,
      column === row.length - 1 ? '' : ' '.repeat((widths[column] ?? 0) - textOf(cell).length + 3),
    ]),
  );
}

let progressDue = PROGRESS_MS;

/** Says on standard error how far long work is: in place on a terminal, and now and then in a log. */
export function progress(text: string): void {
  if (progressHeld || performance.now() < progressDue) return;
  const { isTTY } = process.stderr;
  progressDue = performance.now() + (isTTY ? 100 : PROGRESS_MS);
  process.stderr.write(isTTY ? `\r\x1b[K${printable(text)}` : `${printable(text)}\n`);
  progressShown = isTTY;
}

/** Leaves the terminal to another program, which may be asking a question. */
export async function withoutProgress<T>(work: () => Promise<T>): Promise<T> {
  clearProgress();
  progressHeld = true;
  try {
    return await work();
  } finally {
    progressHeld = false;
  }
}
