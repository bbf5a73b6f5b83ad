import type { Reader } from './contents.ts';
import { exclusions } from './exclusions.ts';
import { Repository } from './repository.ts';
import type { SourceFile } from './source-file.ts';
import { Tree } from './tree.ts';

/** Throws if either has nothing in it, as when the command that should have made it has failed. */
export async function openRepositories(
  reader: Reader,
  paths: readonly string[],
  basePaths?: readonly string[],
  exclude: readonly string[] = [],
): Promise<{ head: Repository; base: Repository | undefined }> {
  const headTree = new Tree(paths);
  const baseTree = basePaths && new Tree(basePaths, headTree);
  const trees = baseTree ? [headTree, baseTree] : [headTree];
  for (const tree of trees) await tree.walk(exclusions(exclude, tree, trees));
  const base = baseTree && new Repository(baseTree, reader);
  const head = new Repository(headTree, reader, base);

  for (const side of base ? [head, base] : [head])
    if (side.tree.stdin && !hasContent(side, side.tree.stdin)) throw new Error('standard input holds no manifest');
  if (base && isEmpty(base)) throw new Error(`--base ${basePaths.join(', ')}: there is no manifest to compare with`);
  // A change may well remove a folder's last file.
  if (isEmpty(head) && !(base && headTree.named.size === 0))
    throw new Error(`${paths.join(', ')}: there is no manifest to check`);
  return { head, base };
}

function isEmpty(repository: Repository): boolean {
  const { plain, leftOut, included, outermost, charts, templates } = repository.layout;
  const others = [outermost, charts, templates, repository.tree.closed];
  return (
    others.flat().length === 0 && ![...plain, ...leftOut, ...included].some((file) => hasContent(repository, file))
  );
}

/** Only a file that was named is parsed for this. */
function hasContent(repository: Repository, file: SourceFile): boolean {
  if (!repository.tree.named.has(file)) return /^[\s-]*[^#\s.-]/m.test(file.text) || !file.bytes;
  const contents = repository.contentsOf(file);
  return contents?.hasObjects !== false || contents.error !== undefined;
}
