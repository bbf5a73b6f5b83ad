// The npm packages whose code is in a bundle, and their licences. This file runs on Node 20.
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Metafile } from 'esbuild';
import * as z from 'zod';
import { UserError } from './workspace.ts';

export const NOTICES = 'THIRD-PARTY-NOTICES.txt';
export const SBOM = 'sbom.cdx.json';

const PACKAGE_FOLDER = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE = /^(licen[cs]e|copying|unlicense)\b/i;
const OTHER_NOTICE = /^(notices?|copyright|third[-_ ]?party)/i;
const CODE = /\.([cm]?[jt]s|json|map)$/;

const Package = z.object({ name: z.string(), version: z.string() });

export interface BundledPackage extends z.infer<typeof Package> {
  readonly folder: string;
  /** Its files that gave code to the bundle. */
  readonly sources: readonly string[];
}

/** `base` is the build's working folder. */
export function bundledPackages({ outputs }: Metafile, base: string): BundledPackage[] {
  const sources = new Map<string, string[]>();
  for (const [path, { bytesInOutput }] of Object.values(outputs).flatMap(({ inputs }) => Object.entries(inputs))) {
    // Matched in the relative path, since the checkout itself may lie in a node_modules.
    const folder = PACKAGE_FOLDER.exec(`./${path}`)?.[0];
    if (folder !== undefined && bytesInOutput > 0)
      sources.set(folder, [...(sources.get(folder) ?? []), resolve(base, path)]);
  }
  return [...sources].map(([folder, files]) => ({
    ...Package.parse(JSON.parse(readFileSync(resolve(base, folder, 'package.json'), 'utf8'))),
    folder: resolve(base, folder),
    sources: files,
  }));
}

/** A CycloneDX list. `npm sbom --omit=dev` would lack zod and yaml, which the tools use too. */
export function sbomOf(packages: readonly BundledPackage[]): string {
  const byUrl = new Map(packages.map((one) => [`pkg:npm/${one.name.replace('@', '%40')}@${one.version}`, one]));
  const components = [...byUrl].map(([purl, { name, version }]) => ({ type: 'library', name, version, purl }));
  return `${JSON.stringify({ bomFormat: 'CycloneDX', specVersion: '1.5', version: 1, components }, undefined, 2)}\n`;
}

/** Throws for a package with no licence text. */
export function noticesOf(packages: readonly BundledPackage[]): string {
  const intro = "Flotilla's own licence is in LICENSE. This program also holds code of the packages below.\n";
  return [intro, ...new Set(packages.map(sectionOf).sort())].join(`\n${'='.repeat(80)}\n`);
}

function sectionOf({ name, version, folder, sources }: BundledPackage): string {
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
