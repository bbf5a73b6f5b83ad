// The licences of the npm packages whose code is in a bundle. This file runs on Node 20.
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Metafile } from 'esbuild';
import * as z from 'zod';
import { UserError } from './workspace.ts';

export const NOTICES = 'THIRD-PARTY-NOTICES.txt';

const PACKAGE_FOLDER = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE = /^(licen[cs]e|copying|unlicense)\b/i;
const OTHER_NOTICE = /^(notices?|copyright|third[-_ ]?party)/i;
const CODE = /\.([cm]?[jt]s|json|map)$/;

const Package = z.object({ name: z.string(), version: z.string() });

/** The text of the notices file for a build whose working folder was `base`. A package with no licence text fails it. */
export function noticesOf({ outputs }: Metafile, base: string): string {
  const bundled = Object.values(outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([path]) => path);
  const sources = new Map<string, string[]>();
  for (const path of bundled) {
    // Matched in the relative path, since the checkout itself may lie in a node_modules.
    const folder = PACKAGE_FOLDER.exec(`./${path}`)?.[0];
    if (folder !== undefined) sources.set(folder, [...(sources.get(folder) ?? []), resolve(base, path)]);
  }
  const sections = new Set([...sources].map(([folder, files]) => sectionOf(resolve(base, folder), files)));
  const intro = "Flotilla's own licence is in LICENSE. This program also holds code of the packages below.\n";
  return [intro, ...[...sections].sort()].join(`\n${'='.repeat(80)}\n`);
}

function sectionOf(folder: string, sources: readonly string[]): string {
  const { name, version } = Package.parse(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')));
  if (!filesIn(folder, [LICENCE]).some((file) => readFileSync(file, 'utf8').trim() !== '')) {
    throw new UserError(`${name} ${version} cannot be bundled: ${folder} has no licence text to ship with its code.`);
  }
  // Code that a package has copied in may have a licence of its own beside it.
  const folders = new Set([folder]);
  for (const source of sources) for (let up = dirname(source); !folders.has(up); up = dirname(up)) folders.add(up);
  const texts = [...folders]
    .sort()
    .flatMap((each) => filesIn(each, [LICENCE, OTHER_NOTICE]))
    .map((file) => `--- ${relative(folder, file)}\n\n${readFileSync(file, 'utf8').trim()}\n`);
  return [`${name} ${version}\n`, ...texts].join('\n');
}

function filesIn(folder: string, names: readonly RegExp[]): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && !CODE.test(entry.name) && names.some((name) => name.test(entry.name)))
    .map(({ name }) => join(folder, name))
    .sort();
}
