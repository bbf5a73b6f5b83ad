// When the faults stop, the operator comes to rest, in the state that a clean run gives.
import { hash, mergePatch } from '@flotilla/json';
import {
  asManifest,
  conditionOf,
  isWorkload,
  MINUTE,
  SECOND,
  titleOf,
  type Fields,
  type Manifest,
} from '../objects.ts';
import { Simulation } from '../simulation.ts';
import { MIRROR } from '../steps/cluster.ts';
import { differences } from './differences.ts';
import type { UserPromise } from './promise.ts';

const OWNER = 'flotilla.io/owner';

/** Every resource is Ready or gone, and nothing more is written, not even by a new process. */
export const comesToRest: UserPromise<Simulation> = (
  { user, server, clock, operators, operatorName, random },
  broken,
) => ({
  async atRest() {
    for (const member of user.members) {
      const resource = user.resourceOf(member);
      const { status, reason, message } = conditionOf(resource, 'Ready');
      const open = ['UpdatePending', 'RolloutHalted', 'Restoring'].find(
        (type) => conditionOf(resource, type).status === 'True',
      );
      if (member.isDeleted ? resource : status !== 'True')
        broken(`${member.name} stays ${reason || 'without a status'}: "${message}"`);
      else if (open) broken(`${member.name} stays ${open}: "${conditionOf(resource, open).message}"`);
    }
    // An approval that nothing asks for lapses after ten minutes.
    if (user.approvals.length > 0) await clock.pass(11 * MINUTE);
    const from = server.changes.length;
    // A start is the dearest thing that a history does.
    if (random.chance(0.25)) operators.start();
    await clock.pass(90 * SECOND);
    const write = server.changes.slice(from).find(({ actor }) => actor === operatorName);
    const [, ...rest] = differences(write?.before, write?.after).filter((line) => !line.includes('managedFields'));
    if (write) broken(`At rest, the operator wrote ${titleOf(write.object)}: ${rest.slice(0, 3).join('; ')}`);
  },
});

function withoutRestartMark(child: Manifest): Manifest {
  if (!isWorkload(child)) return child;
  const metadata = { annotations: { 'flotilla.io/restart': null } };
  return asManifest(mergePatch(child, { spec: { template: { metadata } } }));
}

/** The children, without what differs between two clean runs: digests, addresses, uids, Secrets and Jobs. */
function childrenIn({ server, operators, user }: Simulation, varying: RegExp | undefined): Fields {
  // A resource that was restored and then deleted before it owned its children again leaves them behind.
  const isLeftBehind = ({ metadata }: Manifest): boolean =>
    !metadata.ownerReferences &&
    user.members.some(({ name, isDeleted }) => isDeleted && metadata.annotations?.[OWNER]?.includes(name));
  const children = server
    .list()
    .filter(({ kind, metadata }) => kind !== 'Secret' && kind !== 'Job' && metadata.annotations?.[OWNER] !== undefined)
    .filter((child) => !isLeftBehind(child))
    .map(withoutRestartMark)
    .map(({ metadata, status, ...body }) => {
      const text = JSON.stringify({ ...body, labels: { ...metadata.labels, 'flotilla.io/staged-update': undefined } })
        .replaceAll(MIRROR, '')
        .replaceAll(operators.release.tag, 'the last release')
        .replace(/"(version|flotilla.io\/template-version)":"\d+"/g, '"$1":""')
        .replace(/\b10\.(96|244)\.\d+\.\d+|[0-9a-f]{8}[0-9a-f-]*/g, '#');
      return [
        `${body.kind} ${metadata.namespace ?? ''}/${metadata.name}`,
        JSON.parse(varying ? text.replace(varying, '#') : text),
      ] as const;
    });
  return Object.fromEntries(children);
}

const MAX_REMEMBERED = 20_000;
/** Digests of the children, by digests of what was applied. */
const cleanRuns = new Map<string, string>();

export function forgetCleanRuns(): void {
  cleanRuns.clear();
}

async function cleanRun({ fleet, setup }: Simulation, manifests: readonly Manifest[]): Promise<Simulation> {
  const clean = new Simulation(fleet, 0, { ...setup, standby: false, shards: false, smallCache: false });
  for (const manifest of manifests) clean.user.apply(manifest);
  clean.operators.start();
  await clean.clock.pass(MINUTE);
  await clean.settle();
  return clean;
}

/** `varying` matches what may depend on the past, in a child's JSON. */
export const endsAsCleanRun =
  (varying?: RegExp): UserPromise<Simulation> =>
  (simulation, broken) => ({
    async afterwards() {
      const { fleet, user } = simulation;
      const children = childrenIn(simulation, varying);
      const resources = user.living.map((member) => user.manifestOf({ ...member, shard: undefined }));
      // A namespace that a restore has added comes last among the inputs.
      const inputs = [...user.inputs.values()].sort(
        (a, b) => Number(b.kind === 'Namespace') - Number(a.kind === 'Namespace'),
      );
      const manifests = [...inputs, ...resources];
      const key = hash([fleet.name, manifests]);
      if (cleanRuns.get(key) === hash(children)) return;
      const expected = childrenIn(await cleanRun(simulation, manifests), varying);
      if (cleanRuns.size >= MAX_REMEMBERED) cleanRuns.clear();
      cleanRuns.set(key, hash(expected));
      const [difference] = differences(expected, children);
      if (difference) broken(`From a clean run to this one, ${difference}`);
    },
  });
