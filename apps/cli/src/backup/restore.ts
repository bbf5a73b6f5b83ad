import { asError } from '@flotilla/kube-client';
import { nameOf } from '@flotilla/runtime/internal';
import { Namespace } from '@flotilla/runtime/kinds';
import { Cluster } from '../cluster/cluster.ts';
import { CONNECTION_OPTIONS, parseTimeout, type Command } from '../options.ts';
import { print, warn } from '../output/terminal.ts';
import { readArchive } from './archive.ts';
import { fileOf, inBatches, tally } from './common.ts';
import { verdictOn } from './difference.ts';
import { conflictLines, heldBy } from './conflicts.ts';
import { placed } from './placement.ts';
import { awaitReady } from './readiness.ts';
import { survey, type Item } from './survey.ts';
import { isDue, refusalOf, write } from './writes.ts';

export const restore: Command = {
  usage: '--file FILE [flags]',
  summary: 'Bring back what a backup holds, where it was or in the namespace of -n, and overwrite nothing.',
  options: ['file', 'namespace', 'all-namespaces', 'timeout', ...CONNECTION_OPTIONS],
  async run(args, options) {
    const timeoutMs = parseTimeout(options.timeout);
    const archive = await readArchive(fileOf(args, options));
    const cluster = await Cluster.open(options);
    const objects = await placed(cluster, archive, options);
    const items = await survey(cluster, objects);

    const present = items.flatMap(({ kind, saved, live }) =>
      live && kind !== Namespace ? { saved, verdict: verdictOn(saved, live) } : [],
    );
    const conflicts = present.flatMap(({ saved, verdict }) =>
      typeof verdict === 'string' ? [] : { saved, ...verdict },
    );
    const held = heldBy(conflicts, objects);
    const due = items.filter((item) => !held.has(item.saved) && isDue(item));
    const refusals = await inBatches(due, (item) => refusalOf(cluster.client, item));
    if (refusals.some(Boolean)) {
      warn([...refusals.flatMap((refusal) => refusal ?? []), 'Nothing is restored, as those writes would fail.']);
      return 2;
    }

    await writeAll(cluster, due);
    const written = new Set(due.map(({ saved }) => saved));
    const untouched = present.filter(({ saved }) => !written.has(saved) && !held.has(saved));
    print([
      ...(written.size > 0 ? [`Restored ${tally([...written])}.`] : []),
      ...(untouched.length > 0 ? [`Already there: ${tally(untouched.map(({ saved }) => saved))}.`] : []),
      ...untouched.flatMap(({ saved, verdict }) =>
        verdict === 'newer' ? `  ${nameOf(saved)} has been updated since.` : [],
      ),
    ]);
    warn(
      conflictLines(
        conflicts,
        items.filter(({ saved }) => held.has(saved)),
      ),
    );
    const awaited = objects.filter((object) => !held.has(object));
    const isReady = timeoutMs === 0 || (await awaitReady(cluster, awaited, timeoutMs));
    return isReady && conflicts.length === 0 ? 0 : 1;
  },
};

/** One kind after another. */
async function writeAll({ client }: Cluster, items: readonly Item[]): Promise<void> {
  try {
    for (const ofKind of Map.groupBy(items, ({ kind }) => kind).values())
      await inBatches(ofKind, (item) => write(client, item));
  } catch (error) {
    throw new Error(`${asError(error).message}. The restore is not finished: run it again`, { cause: error });
  }
}
