// Finds the CRDs in files, folders and standard input.
import { globSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isList, valueAt } from '@flotilla/json';
import { readYaml, YamlError } from '@flotilla/yaml';
import * as z from 'zod';
import { UserError } from '../workspace.ts';
import { definitionOf, type Definition } from './crd.ts';

const KIND = 'CustomResourceDefinition';
const MAX_BYTES = 64 * 2 ** 20;

export interface Found {
  readonly file: string;
  readonly crd: Definition;
}

/** `path` is relative to `cwd`, or `-`. Each file that cannot be read gives a message in place of its CRDs. */
export async function crdsAt(path: string, cwd: string): Promise<(Found | string)[]> {
  const found = path === '-' ? crdsIn('standard input', await buffer(process.stdin)) : crdsUnder(path, cwd);
  return found.length > 0 ? found : [`${path === '-' ? 'standard input' : path}: holds no ${KIND}`];
}

function crdsUnder(path: string, cwd: string): (Found | string)[] {
  const absolute = resolve(cwd, path);
  const stats = statSync(absolute, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`${path}: no such file or folder`);
  if (!stats.isDirectory()) return crdsIn(path, readFileSync(absolute));
  return globSync('**/*', { cwd: absolute, exclude: ['**/node_modules'] })
    .filter((name) => /\.(ya?ml|json)$/i.test(name))
    .filter((name) => statSync(join(absolute, name), { throwIfNoEntry: false })?.isFile())
    .sort()
    .flatMap((name) => {
      const bytes = readFileSync(join(absolute, name));
      // A folder may hold templates that are not YAML. Without its zero bytes, UTF-16 can be searched too.
      return bytes.toString('latin1').replaceAll('\0', '').includes(KIND) ? crdsIn(join(path, name), bytes) : [];
    });
}

function crdsIn(file: string, bytes: Uint8Array): (Found | string)[] {
  try {
    return [...readYaml(bytes, { file, scalars: 'kubectl', maxBytes: MAX_BYTES })].flatMap(({ value, lineOf }) =>
      objectsOf(value).map((object) => read(object, file, lineOf())),
    );
  } catch (error) {
    if (error instanceof YamlError) return [error.message];
    throw error;
  }
}

function objectsOf(value: unknown): unknown[] {
  const [kind, items] = [valueAt(value, ['kind']), isList(value) ? value : valueAt(value, ['items'])];
  if (!isList(items)) return kind === KIND ? [value] : [];
  // The items of the API server's own list name no kind.
  if (kind !== `${KIND}List`) return items.flatMap(objectsOf);
  return items.map((item): unknown => Object.assign({ apiVersion: valueAt(value, ['apiVersion']) }, item));
}

function read(object: unknown, file: string, line: number): Found | string {
  try {
    return { file, crd: definitionOf(object) };
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    if (!issue) throw error;
    return `${file}:${line}: not a whole CRD: ${z.core.toDotPath(issue.path)}: ${issue.message}`;
  }
}
