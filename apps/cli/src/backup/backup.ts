import { useQuickKeys } from '@flotilla/pki';
import { timestamp } from '@flotilla/runtime';
import { VERSION } from '@flotilla/runtime/internal';
import { Cluster } from '../cluster/cluster.ts';
import { CONNECTION_OPTIONS, type Command } from '../options.ts';
import { print, warn } from '../output/terminal.ts';
import { archiveOf } from './archive.ts';
import { fileOf, tally } from './common.ts';
import { contentsOf, type Contents } from './contents.ts';
import { destinationOf, writePrivately } from './private-file.ts';

export const backup: Command = {
  usage: '--file FILE [flags]',
  summary: 'Save the resources, and all of theirs that cannot be made again, in a file.',
  options: ['file', 'namespace', 'all-namespaces', ...CONNECTION_OPTIONS],
  async run(args, options) {
    const file = fileOf(args, options);
    await destinationOf(file);
    const cluster = await Cluster.open(options);
    const place = cluster.namespace === undefined ? 'the cluster' : `namespace ${cluster.namespace}`;
    // The plans generate keys, which nothing stores.
    useQuickKeys();
    const contents = await contentsOf(cluster);
    const { objects, notes, gaps } = contents;
    if (objects.length === 0) {
      warn([...notes, ...gaps, `There is nothing to back up in ${place}, so ${file} is not written.`]);
      return 1;
    }
    const leftOut = [...inputLines(contents), ...notes];
    const title = `A backup of ${place} at ${timestamp(new Date())}, for flotilla restore (${VERSION}). It holds Secrets.`;
    // One broken resource must neither leave the others unsaved, nor replace the last copy of its keys.
    const path = gaps.length > 0 ? `${file}.incomplete` : file;
    await writePrivately(await destinationOf(path), archiveOf(objects, [title, ...gaps, ...leftOut]));
    print([`Saved ${tally(objects)} of ${place} in ${path}.`, ...suppliedLines(contents), ...leftOut]);
    warn([...cluster.unseenNotes, ...gaps]);
    if (gaps.length === 0) return 0;
    warn([`So ${file} is not written: an earlier backup may have what this one lacks.`]);
    return 1;
  },
};

function suppliedLines({ supplied }: Contents): string[] {
  return supplied.length === 0
    ? []
    : ['Among them are these, which others made:', ...supplied.map((name) => `  ${name}`)];
}

function inputLines({ inputs }: Contents): string[] {
  const lines = Array.from(inputs, ([input, [first, ...more]]) => {
    return `  ${input}, for ${first}${more.length > 0 ? ` and ${more.length} more` : ''}`;
  });
  return lines.length === 0 ? [] : ['These inputs are left out, so keep them by other means:', ...lines.sort()];
}
