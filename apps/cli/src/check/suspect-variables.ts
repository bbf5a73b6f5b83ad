import { hash } from '@flotilla/json';
import type { Repository } from '../repository/repository.ts';
import type { SourceFile } from '../repository/source-file.ts';
import type { Suspect } from './unread.ts';

/** The lines that may give a variable its value, where that was not taken from `--set` or the environment. */
export function suspectVariables(
  { layout, appliers }: Repository,
  base: Repository,
  variables: ReadonlySet<string>,
  applierFiles: ReadonlySet<SourceFile>,
): Suspect[] {
  // Every manifest has these.
  const names = [...variables].filter((name) => !/^name(space)?$/.test(name));
  if (names.length === 0) return [];
  const definition = new RegExp(String.raw`(?<![\w.-]|\$\{)(${names.join('|')})["']? *[:=].*`, 'g');
  const files = [
    ...layout.plain,
    ...layout.included,
    ...layout.outermost.map(({ file }) => file),
    ...layout.inner.map(({ file }) => file),
  ];
  const former = new Set(base.tree.files.map(({ key }) => key));
  const ofOthers = new Set(appliers.map(({ source }) => source)).difference(applierFiles);
  const mayDefine = (file: SourceFile): boolean =>
    ((file.kinds.has('secret') || file.kinds.has('configmap')) && !ofOthers.has(file)) ||
    applierFiles.has(file) ||
    /\.(env|properties)$/.test(file.key);
  return files.filter(mayDefine).flatMap(({ path, key, text }) =>
    Array.from(text.matchAll(definition), ([line, name = '']) => ({
      file: path,
      key: `${key} ${name}`,
      reason: `the value of \${${name}}`,
      advice: `Fill it in before and after the change, as "flux envsubst" does, and give the results to --base and -f`,
      digest: () => hash(line.trim()),
      isQuiet: true,
      mayBeAdded: !former.has(key),
    })),
  );
}
