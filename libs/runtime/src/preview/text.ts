import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { asError } from '@flotilla/kube-client';

export const MAX_INPUT_BYTES = 8 * 2 ** 20;
const MAX_LINES = 250_000;

/** A fault in the user's files. Its message starts with the place. */
export class InputError extends Error {}

/** The input as a whole is too much, so nothing more is read. */
export class LimitError extends InputError {}

export interface Text {
  readonly file: string;
  readonly bytes: Uint8Array;
}

/** Reads files, folders (as kubectl does: YAML and JSON files, not subfolders), and `-` for standard input. */
export async function readTexts(paths: readonly string[]): Promise<Text[]> {
  const texts: Text[] = [];
  let room = MAX_INPUT_BYTES;
  for (const path of new Set((await Promise.all(paths.map(filesAt))).flat())) {
    const file = path === '-' ? '<stdin>' : path;
    const chunks: Uint8Array[] = [];
    const stream: AsyncIterable<Uint8Array> = path === '-' ? process.stdin : createReadStream(path);
    for await (const chunk of stream) {
      room -= chunk.length;
      if (room < 0) throw new LimitError(`${file}: the input is larger than ${MAX_INPUT_BYTES / 2 ** 20} MiB`);
      chunks.push(chunk);
    }
    const bytes = Buffer.concat(chunks);
    if (bytes.reduce((lines, byte) => lines + Number(byte === 0x0a), 0) > MAX_LINES)
      throw new LimitError(`${file}: the file has more than ${MAX_LINES} lines`);
    texts.push({ file, bytes });
  }
  return texts;
}

async function filesAt(path: string): Promise<string[]> {
  if (path === '-') return [path];
  const found = await stat(path).catch((error: unknown) => {
    const { message } = asError(error);
    throw new InputError(`${path}: ${message.startsWith('ENOENT') ? 'no such file or folder' : message}`);
  });
  if (!found.isDirectory()) return [path];
  const entries = await readdir(path, { withFileTypes: true });
  const names = entries
    .filter((entry) => !entry.isDirectory() && /\.(ya?ml|json)$/i.test(entry.name))
    // Not for the cluster, and it need not say what kind it is.
    .filter(({ name }) => !/^kustomization\.ya?ml$/.test(name))
    .map(({ name }) => name);
  if (names.length === 0) throw new InputError(`${path}: the folder has no .yaml, .yml or .json file`);
  return names.sort().map((name) => join(path, name));
}
