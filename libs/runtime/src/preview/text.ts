import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { asError } from '@flotilla/kube-client';

export const MAX_INPUT_BYTES = 8 * 2 ** 20;
const MAX_LINES = 250_000;
/** A kustomization is not for the cluster, and need not say what kind it is. */
const NEVER_MANIFESTS = /^(kustomization\.ya?ml|\.git|node_modules)$/;

/** A fault in the user's files. Its message starts with the place. */
export class InputError extends Error {}

/** The input as a whole is too much, so nothing more is read. */
export class LimitError extends InputError {}

export interface Text {
  readonly file: string;
  readonly bytes: Uint8Array;
}

/** Reads files, folders (as kubectl does: their YAML and JSON files), and `-` for standard input. */
export async function readTexts(paths: readonly string[], recursive: boolean): Promise<Text[]> {
  const filesAt = async (path: string): Promise<string[]> => {
    const files = await findFiles(path, recursive);
    if (files.length === 0) throw new InputError(`${path}: the folder has no .yaml, .yml or .json file`);
    return files;
  };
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

/** The YAML and JSON files at a path, in the order of their names. Throws if there is no such path. */
export async function findFiles(path: string, recursive: boolean): Promise<string[]> {
  if (path === '-') return [path];
  const found = await stat(path).catch((error: unknown) => {
    const { message } = asError(error);
    throw new InputError(`${path}: ${message.startsWith('ENOENT') ? 'no such file or folder' : message}`);
  });
  return found.isDirectory() ? filesIn(path, recursive) : [path];
}

/** Like kubectl, it follows a link to a file, and none to a folder. */
async function filesIn(folder: string, recursive: boolean): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (NEVER_MANIFESTS.test(entry.name)) continue;
    if (entry.isDirectory()) files.push(recursive ? await filesIn(path, true) : []);
    else if (/\.(ya?ml|json)$/i.test(entry.name) && (entry.isFile() || (await isFile(path)))) files.push([path]);
  }
  return files.flat();
}

const isFile = (path: string): Promise<boolean> =>
  stat(path).then(
    (found) => found.isFile(),
    () => false,
  );
