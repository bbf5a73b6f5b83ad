// The text of a backup. Each manifest bears a seal over the values of all, so a loss shows and a new layout does not.
import { hash, printable } from '@flotilla/json';
import { isObj } from '@flotilla/kube-client';
import type { Stored } from '@flotilla/runtime';
import { readBytes } from '@flotilla/runtime/internal';
import { decodeText, readYaml, toYaml } from '@flotilla/yaml';
import { counted } from '../output/words.ts';
import { annotated, SEAL } from './manifest.ts';

const MAX_BYTES = 256 * 2 ** 20;

const sealOf = (objects: readonly Stored[]): string => `${objects.length}-${hash(objects.map(hash).sort())}`;

/** Throws if a restore could not read the result. */
export function archiveOf(objects: readonly Stored[], comments: readonly string[]): string {
  const seal = sealOf(objects);
  const text = [
    ...comments.map((line) => `# ${printable(line)}\n`),
    ...objects.map((object) => `---\n${toYaml(annotated(object, { [SEAL]: seal }))}`),
  ].join('');
  parseArchive(Buffer.from(text), 'the new backup');
  return text;
}

export async function readArchive(path: string): Promise<Stored[]> {
  const file = path === '-' ? 'standard input' : path;
  if (path === '-' && process.stdin.isTTY) throw new Error('--file - reads a pipe, and standard input is a terminal');
  const bytes = await readBytes(path, MAX_BYTES).catch((error: unknown) => {
    throw new Error(`${file} cannot be read: ${String(error).replace(/^Error: /, '')}`);
  });
  return parseArchive(bytes, file);
}

/** No error quotes the file. */
export function parseArchive(bytes: Uint8Array, file: string): Stored[] {
  if (bytes.length > MAX_BYTES) throw new Error(`${file} is larger than 256 MiB: back up each namespace by itself`);
  // An editor may drop the last line end, which a block of text counts as its own.
  const text = decodeText(bytes, file).replace(/(?<![\r\n])$/, '\n');
  const documents = [...readYaml(text, { file, scalars: 'kubectl', maxBytes: MAX_BYTES })];
  const seals = documents.map(({ value }) => (isObj(value) ? value.metadata.annotations?.[SEAL] : undefined));
  const seal = seals.find((one) => typeof one === 'string');
  if (seal === undefined) throw new Error(`${file} is not a file of flotilla backup, or is cut short`);
  const objects = documents.map(({ value, lineOf }, index) => {
    if (isObj(value) && seals[index] === seal) return annotated(value, { [SEAL]: undefined });
    throw new Error(`${file}:${lineOf()}: this document is damaged, or is not of the same backup`);
  });
  const count = Number.parseInt(seal);
  if (objects.length < count)
    throw new Error(`${file} is incomplete: it has ${objects.length} of ${counted(count, 'object')}`);
  if (sealOf(objects) !== seal) throw new Error(`${file} is damaged, or has been edited: its digest does not match`);
  return objects;
}
