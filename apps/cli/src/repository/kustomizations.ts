// Which files each kustomization names. What it makes of them is left to kustomize.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isList, isRecord } from '@flotilla/json';
import { readYaml, YamlError } from '@flotilla/yaml';
import { isKustomization, KUSTOMIZATIONS, MAX_BYTES, type SourceFile } from './source-file.ts';
import type { Tree } from './tree.ts';

/** The fields that hold paths, in lower case, as kustomize takes them in any. */
const PATH_FIELDS = [
  /^(resources|bases|components|crds|configurations|patches|patchesstrategicmerge)$/,
  /^(patches|patchesjson6902|replacements|openapi)\.path$/,
  /^(configmap|secret)generator\.(files|envs?)$/,
  /^helmcharts\.(valuesfile|additionalvaluesfiles)$|^helmglobals\.charthome$/,
];
/** These name the settings of plugins, in which any text may be a path. */
const PLUGIN_FIELDS = /^(generators|transformers|validators)$/;
const REMOTE = /^([a-z][a-z+]*:\/\/|git(@|::)|github\.com[/:])/i;

export interface Kustomization {
  readonly file: SourceFile;
  /** Those that it names itself. For a base, that is the file of its kustomization. */
  readonly files: SourceFile[];
  readonly bases: Kustomization[];
  isComponent: boolean;
  hasRemote: boolean;
  /** Whether we cannot tell what it names. kustomize may take it all the same. */
  isOpaque: boolean;
  /** The flags without which it will not build. We give none of them. */
  readonly needs: string[];
  /** Whether it names a file above its own folder, which kustomize must be told to allow. */
  reachesUp: boolean;
  /** Why it must not be built. */
  refusal?: string;
  /** Why it would not build, where that is plain to see. */
  fault?: string;
}

/** Those of the tree, and all that they lead to. */
export function kustomizationsIn(tree: Tree): Kustomization[] {
  const all = new Map<SourceFile, Kustomization>();

  function read(file: SourceFile): Kustomization {
    const known = all.get(file);
    if (known) return known;
    const texts = textsIn(file);
    const facts = { isComponent: false, hasRemote: false, reachesUp: false, isOpaque: !texts };
    const one: Kustomization = { file, files: [], bases: [], needs: [], ...facts };
    all.set(file, one);
    // Its files are unknown, so all beside it count.
    if (!texts) one.files.push(...filesIn(dirname(file.absolute)));
    if (!texts) one.fault = `${file.path} is not valid YAML`;
    for (const [field, text] of texts ?? []) {
      if (field === 'kind') one.isComponent = text === 'Component';
      if (field === 'helmcharts.name') one.needs.push('--enable-helm');
      if (field === 'generators') one.needs.push('--enable-alpha-plugins', '--enable-exec');
      // A patch or a plugin's settings may stand in the place of their path.
      if (text.includes('\n')) continue;
      if (PATH_FIELDS.some((pattern) => pattern.test(field)))
        include(one, field.endsWith('.files') ? text.replace(/^[^=]*=/, '') : text);
      if (PLUGIN_FIELDS.test(field)) includePlugin(one, text);
    }
    return one;
  }

  function include(one: Kustomization, path: string): void {
    const absolute = pathFrom(one, path);
    if (!existsSync(absolute)) {
      if (REMOTE.test(path)) one.hasRemote = true;
      else one.fault ??= `${one.file.path} names ${path}, which does not exist`;
    } else if (!tree.mayRead(realpathSync(absolute))) {
      one.refusal ??= `${one.file.path} names ${path}, which is outside the repository`;
    } else {
      const base = KUSTOMIZATIONS.map((name) => join(absolute, name)).find(existsSync);
      if (base !== undefined) one.bases.push(read(tree.fileAt(base)));
      else one.reachesUp ||= !realpathSync(absolute).startsWith(join(realpathSync(dirname(one.file.absolute)), '/'));
      one.files.push(...(base === undefined ? filesIn(absolute) : [tree.fileAt(base)]));
    }
  }

  function includePlugin(one: Kustomization, path: string): void {
    const from = one.files.length;
    include(one, path);
    for (const [field, text] of one.files.slice(from).flatMap((file) => textsIn(file) ?? []))
      if (/(^|\.)(paths?|files?|envs)$/.test(field) && !text.startsWith('/') && existsSync(pathFrom(one, text)))
        include(one, text);
  }

  /** The file itself, or those directly in a folder. */
  function filesIn(absolute: string): SourceFile[] {
    if (!existsSync(join(absolute, '/'))) return [tree.fileAt(absolute)];
    const entries = readdirSync(absolute, { withFileTypes: true });
    return entries.filter((entry) => entry.isFile()).map(({ name }) => tree.fileAt(join(absolute, name)));
  }

  for (const file of tree.files) if (isKustomization(file.path)) read(file);
  return [...all.values()];
}

/** `..` leads from where a linked folder really is. */
function pathFrom({ file }: Kustomization, path: string): string {
  const folder = dirname(file.absolute);
  return resolve(path.includes('..') ? realpathSync(folder) : folder, path);
}

/** Itself first, and then all that it builds on. */
export function withBases(outermost: Kustomization): Kustomization[] {
  const all = new Set([outermost]);
  for (const { bases } of all) for (const base of bases) all.add(base);
  return [...all];
}

/** All that goes into it, those of overlays before those of their bases. */
export const filesOf = (outermost: Kustomization): SourceFile[] => [
  ...new Set(withBases(outermost).flatMap(({ file, files }) => [file, ...files])),
];

/** Every text in a file, with its field in lower case and without indexes. Undefined if it is not YAML. */
function textsIn({ bytes, path }: SourceFile): [field: string, text: string][] | undefined {
  const walk = (value: unknown, field: string): [string, string][] => {
    if (isList(value)) return value.flatMap((item) => walk(item, field));
    if (!isRecord(value)) return typeof value === 'string' ? [[field, value]] : [];
    return Object.entries(value).flatMap(([key, inner]) => walk(inner, `${field && `${field}.`}${key.toLowerCase()}`));
  };
  try {
    const options = { file: path, scalars: 'text', maxBytes: MAX_BYTES, maxTokens: 500_000 } as const;
    return bytes && [...readYaml(bytes, options)].flatMap(({ value }) => walk(value, ''));
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}
