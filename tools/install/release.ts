import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { cached } from './cache.ts';
import { get, messageOf } from './http.ts';
import { quietly } from './packages.ts';

/** A download that a program's makers publish. */
export interface Release {
  readonly url: string;
  /** A file of SHA-256 sums as `sha256sum` writes them, or of the one sum alone. */
  readonly checksums: string;
  /** The program's path in the archive. Absent if the download is the program itself. */
  readonly member?: string;
}

const TIMEOUT_MS = 30 * 60_000;

/** Downloads and verifies a program, and returns its path in the cache. */
export async function fromRelease(name: string, { url, checksums, member }: Release): Promise<string> {
  const folder = await cached(`releases/${name}`, async (folder) => {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const expected = sumOf(basename(url), await text(await get(checksums, signal)));
    if (expected === undefined) throw new Error(`${checksums} has no checksum for ${basename(url)}`);
    console.error(`  from ${url}`);
    await mkdir(folder);
    const file = join(folder, basename(url));
    const actual = await download(url, file, signal);
    if (actual !== expected) throw new Error(`${url} has the SHA-256 ${actual}, but its makers publish ${expected}`);
    if (member === undefined) return chmod(file, 0o755);
    await quietly('tar', ['-xzf', file, member], folder);
    await rm(file);
  });
  return join(folder, member ?? basename(url));
}

function sumOf(file: string, checksums: string): string | undefined {
  const lines = checksums.split('\n').map((line) => /^([0-9a-f]{64})(?:\s+\*?(\S+))?\s*$/.exec(line));
  return lines.find((line) => line && basename(line[2] ?? file) === file)?.[1];
}

/** Returns the SHA-256 of what it wrote. */
async function download(url: string, file: string, signal: AbortSignal): Promise<string> {
  const response = await get(url, signal);
  const chunks: AsyncIterable<Uint8Array> = response;
  const size = Number(response.headers['content-length']);
  const hash = createHash('sha256');
  const mib = (bytes: number): string => (bytes / 2 ** 20).toFixed(0);
  let received = 0;
  const progress = setInterval(() => console.error(`  ${mib(received)}${size ? ` of ${mib(size)}` : ''} MiB`), 3000);
  async function* measured(): AsyncIterable<Uint8Array> {
    for await (const chunk of chunks) {
      received += chunk.length;
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(measured, createWriteStream(file))
    .catch((error: unknown) => {
      throw new Error(`the download of ${url} was terminated: ${messageOf(error)}`, { cause: error });
    })
    .finally(() => clearInterval(progress));
  return hash.digest('hex');
}
