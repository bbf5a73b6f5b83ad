import { kindsOf, type Finding } from '@flotilla/runtime/internal';
import { OPERATORS } from '../operators.ts';
import { worstFirst, type Change } from '../output/effects.ts';
import { AppliedFolders } from '../repository/applied-folders.ts';
import { CONFIG_KINDS, Inputs } from '../repository/inputs.ts';
import { idOf, type Entry, type Repository } from '../repository/repository.ts';
import { folderOf, isWithin, type SourceFile } from '../repository/source-file.ts';
import { clustersOf } from './clusters.ts';
import { reviewOf, type Review, type ReviewOptions } from './review.ts';
import { followAppliers, suspectAppliers } from './suspect-appliers.ts';
import { guessedInputs, holdsOurs, suspectFiles, suspectObjects } from './suspect-inputs.ts';
import { suspectVariables } from './suspect-variables.ts';
import { passedOver, type PassedOver, type Suspect } from './unread.ts';

export interface Verdict {
  readonly resources: number;
  /** Those that the resources come from. A kustomization counts as one. */
  readonly files: number;
  readonly findings: readonly Finding[];
  /** Undefined without a base. */
  readonly changes: readonly Change[] | undefined;
  readonly unread: readonly PassedOver[];
}

/** Reads our resources, then what their plans read, and then looks at all else that may bear on them. */
export async function judge(head: Repository, base: Repository | undefined, options: ReviewOptions): Promise<Verdict> {
  const sides = base ? [head, base] : [head];
  const folders = new AppliedFolders(head.tree, base?.tree);
  for (const side of sides) side.readAppliers(folders);
  await Promise.all([head.readResources(base), base?.readResources(head)]);

  const resources = sides.flatMap(({ entries }) => entries.filter(isResource));
  const guesses = new Set(base ? sides.flatMap((side) => guessedInputs(side, folders)) : []);
  const present = new Set(resources.map(({ kind }) => kind));
  const operators = OPERATORS.filter(({ apis }) => apis.some(({ kind }) => present.has(kind)));
  const kinds = operators.flatMap((operator) => kindsOf(options.setups.of(operator).setup).map(({ kind }) => kind));
  if (operators.length + guesses.size > 0) for (const side of sides) side.readKinds([...kinds, ...CONFIG_KINDS]);
  const { reviews, inputs } = await reviewWithInputs(head, base, guesses, options);

  const used = [...resources, ...reviews.flatMap((review) => [...review.used])];
  const holders = new Set([
    ...used.map(({ source }) => source.folder),
    ...sides.flatMap(({ unread }) => unread.filter(holdsOurs).map(({ key }) => folderOf(key))),
  ]);
  const applierFiles = base ? await followAppliers(sides, folders, holders) : new Set<SourceFile>();
  const variables = new Set(used.flatMap(({ open = [] }) => [...open]));
  const suspectsIn = (side: Repository): Suspect[] => [
    ...suspectFiles(side, inputs, applierFiles),
    ...suspectObjects(side, reviews, guesses),
    ...(base
      ? [
          ...suspectAppliers(side, folders, holders, resources),
          ...suspectVariables(side, base, variables, applierFiles),
        ]
      : []),
  ];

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
    unread: passedOver(suspectsIn(head), base && suspectsIn(base)),
  };
}

const isResource = (entry: Entry): boolean => entry.isResource;

/** Only the plans know what they read, and that decides which other kustomizations are worth building. */
async function reviewWithInputs(
  head: Repository,
  base: Repository | undefined,
  guesses: ReadonlySet<string>,
  options: ReviewOptions,
): Promise<{ reviews: Review[]; inputs: Inputs }> {
  const applied = { kustomized: head.kustomizations.map(({ file }) => file.folder), named: head.appliedFolders };
  for (;;) {
    const reviews = [];
    for (const cluster of clustersOf([...head.entries, ...heldOver(head, base)], base?.entries ?? [], applied))
      reviews.push(await reviewOf(cluster, options));
    const names = reviews.flatMap((review) => [...review.inputs]);
    const wanted = new Inputs([...names, ...guesses]);
    const built = await Promise.all(
      [head, base].map(async (side) => side?.buildWhere((files) => wanted.mayBeIn(files))),
    );
    if (!built.includes(true)) return { reviews, inputs: new Inputs(names) };
  }
}

/** What the base has in a file that can no longer be read is not thereby deleted. */
function heldOver(head: Repository, base: Repository | undefined): Entry[] {
  const read = new Set(head.entries.map(idOf));
  return (base?.entries ?? [])
    .filter((entry) => !read.has(idOf(entry)) && head.unread.some(({ key }) => isWithin(entry.source.key, key)))
    .map((entry) => ({ ...entry, object: undefined, faults: [] }));
}
