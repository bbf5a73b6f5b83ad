import { kindsOf, type Finding } from '@flotilla/runtime/internal';
import { OPERATORS } from '../operators.ts';
import { worstFirst, type Change } from '../output/effects.ts';
import { Inputs } from '../repository/mentions.ts';
import type { Entry, Repository } from '../repository/repository.ts';
import { isWithin } from '../repository/source-file.ts';
import { clustersOf } from './clusters.ts';
import { reviewOf, type Review, type ReviewOptions } from './review.ts';
import { passedOver, type PassedOver } from './unread.ts';

export interface Verdict {
  readonly resources: number;
  /** Those that the resources come from. A kustomization counts as one. */
  readonly files: number;
  readonly findings: readonly Finding[];
  /** Undefined without a base. */
  readonly changes: readonly Change[] | undefined;
  readonly unread: readonly PassedOver[];
}

export async function judge(head: Repository, base: Repository | undefined, options: ReviewOptions): Promise<Verdict> {
  const sides = base ? [head, base] : [head];
  await Promise.all([head.readResources(base), base?.readResources(head)]);
  const present = new Set(sides.flatMap(({ entries }) => entries.filter(isResource).map(({ kind }) => kind)));
  const operators = OPERATORS.filter(({ apis }) => apis.some(({ kind }) => present.has(kind)));
  const kinds = operators.flatMap((operator) => kindsOf(options.setups.of(operator).setup).map(({ kind }) => kind));
  for (const side of sides) {
    if (operators.length > 0) side.readKinds(kinds);
    if (base) side.readAppliers();
  }

  // Only the plans know what they read, and that decides which other kustomizations are worth building.
  for (;;) {
    const reviews = await reviewAll(head, base, options);
    const inputs = new Inputs(new Set(reviews.flatMap((review) => [...review.inputs])));
    const hasRead = await Promise.all(sides.map((side) => side.buildWhere((files) => inputs.mayBeIn(files))));
    if (hasRead.includes(true)) continue;

    const unjudged = new Map(reviews.flatMap((review) => [...review.passedOver]));
    const checked = head.entries.filter((entry) => isResource(entry) && entry.unread === undefined);
    const findings = [...head.findings, ...reviews.flatMap((review) => review.findings)];
    const changes = reviews.flatMap(({ folder, differences }) =>
      differences.map((difference) => ({ ...difference, folder: reviews.length > 1 ? folder || '.' : undefined })),
    );
    return {
      resources: checked.length,
      files: new Set(checked.map(({ source }) => source)).size,
      // Overlays share the faults of their base.
      findings: [...new Map(findings.map((one) => [[one.file, one.line, one.message].join(), one])).values()],
      changes: base && worstFirst(changes),
      unread: passedOver(head, base, inputs, unjudged),
    };
  }
}

const isResource = (entry: Entry): boolean => entry.isResource;

async function reviewAll(
  head: Repository,
  base: Repository | undefined,
  options: ReviewOptions,
): Promise<(Review & { folder: string })[]> {
  const kustomized = head.layout.outermost.map(({ file }) => file.folder);
  const reviews = [];
  for (const cluster of clustersOf([...head.entries, ...heldOver(head, base)], base?.entries ?? [], kustomized))
    reviews.push({ ...(await reviewOf(cluster, options)), folder: cluster.folder });
  return reviews;
}

/** What the base has in a file that can no longer be read is not thereby deleted. */
function heldOver(head: Repository, base: Repository | undefined): Entry[] {
  const idOf = ({ name, source }: Entry): string => `${name} ${source.key}`;
  const read = new Set(head.entries.map(idOf));
  return (base?.entries ?? [])
    .filter((entry) => !read.has(idOf(entry)) && head.unread.some(({ key }) => isWithin(entry.source.key, key)))
    .map((entry) => ({ ...entry, object: undefined, faults: [] }));
}
