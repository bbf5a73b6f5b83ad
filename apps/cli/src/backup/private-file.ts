// A file that only its owner can read, and that is replaced whole or not at all.
import { randomUUID } from 'node:crypto';
import { fstatSync } from 'node:fs';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { valueAt } from '@flotilla/json';
import { asError } from '@flotilla/kube-client';
import { UsageError } from '@flotilla/runtime/internal';

/** The path to replace, which for a link is its target. Refuses all that a terminal or a log could be behind. */
export async function destinationOf(path: string): Promise<string> {
  const refusal = new UsageError(
    `--file ${path}: a backup holds Secrets, so it goes only into a regular file of its own`,
  );
  if (path === '-') throw refusal;
  const found = await stat(path).catch((error: unknown) => {
    if (valueAt(error, ['code']) !== 'ENOENT') throw error;
  });
  if (!found) return path;
  const isOutput = [1, 2].map((fd) => fstatSync(fd)).some(({ dev, ino }) => dev === found.dev && ino === found.ino);
  if (!found.isFile() || isOutput) throw refusal;
  return realpath(path);
}

export async function writePrivately(path: string, text: string): Promise<void> {
  const draft = join(dirname(path), `.flotilla-${randomUUID()}`);
  try {
    await using file = await open(draft, 'wx', 0o600);
    await file.writeFile(text);
    await file.sync();
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw new Error(`${path} cannot be written: ${asError(error).message.replace(/, \w+ '.*/s, '')}`, { cause: error });
  }
}
