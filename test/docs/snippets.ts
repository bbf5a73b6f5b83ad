import { globSync } from 'node:fs';
import { isRecord } from '@flotilla/json';
import { parseAllDocuments } from 'yaml';
import { parseManifests, root, type AnyObj } from '../harness/index.ts';
import { blocksOf, PAGES, read } from './pages.ts';

/** YAML that names no apiVersion, such as a chart's values, only has to parse. */
function objectsIn(text: string): AnyObj[] {
  return parseAllDocuments(text).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    const value: unknown = document.toJS();
    return isRecord(value) && 'apiVersion' in value ? parseManifests(value) : [];
  });
}

/** Every Kubernetes object that an example or a page shows. */
export const SNIPPETS = [
  ...globSync('apps/*/examples/**/*.yaml', { cwd: root }).map((file) => ({
    file,
    objects: parseManifests(read(file)),
  })),
  ...PAGES.map((file) => ({ file, objects: blocksOf(file, 'yaml').flatMap(objectsIn) })),
].filter(({ objects }) => objects.length > 0);
