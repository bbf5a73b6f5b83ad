import type { Reader } from './contents.ts';
import { exclusions } from './exclusions.ts';
import { Repository } from './repository.ts';
import { Tree } from './tree.ts';

/** Throws if either has nothing in it, as when the command that should have made it has failed. */
export async function openRepositories(
  reader: Reader,
  paths: readonly string[],
  basePaths?: readonly string[],
  exclude: readonly string[] = [],
): Promise<{ head: Repository; base: Repository | undefined }> {
  const [headTree, baseTree] = [new Tree(paths), basePaths && new Tree(basePaths)];
  const trees = baseTree ? [headTree, baseTree] : [headTree];
  for (const tree of trees) await tree.walk(exclusions(exclude, tree, trees));
  const base = baseTree && new Repository(baseTree, reader);
  const head = new Repository(headTree, reader, base);

  if (head.hasEmptyStdin || base?.hasEmptyStdin) throw new Error('standard input holds no manifest');
  if (base?.isEmpty) throw new Error(`--base ${String(basePaths?.join(', '))}: there is no manifest to compare with`);
  // A change may well remove a folder's last file.
  if (head.isEmpty && !(base && headTree.named.size === 0))
    throw new Error(`${paths.join(', ')}: there is no manifest to check`);
  return { head, base };
}
