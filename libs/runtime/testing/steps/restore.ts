// A namespace is lost, and restored by a general tool, as docs/operating.md allows.
import { RESTART_WINDOW } from '../../src/authoring/annotations.ts';
import { Actor } from '../cluster/actor.ts';
import { CLAIM } from '../cluster/claims.ts';
import { asManifest, idOf, namespaceNamed, SECOND, titleOf, type Manifest } from '../objects.ts';
import { choose, Random } from '../platform/random.ts';
import type { Simulation } from '../simulation.ts';
import type { GeneralSteps } from './step.ts';

export const OTHER_NAMESPACE = 'elsewhere';
export const DISASTER = 'disaster';
export const RESTORER = 'kubectl-create';

const ORDERS = ['resources first', 'resources last', 'in a random order'] as const;

function asRestored({ status, metadata, ...body }: Manifest, namespace: string): Manifest {
  const { name, labels, annotations, finalizers } = metadata;
  const moved = { name, namespace: metadata.namespace && namespace, labels, annotations, finalizers };
  return asManifest({ ...body, metadata: moved });
}

async function restore(
  simulation: Simulation,
  variant: number,
  how: { moves?: boolean; losesSecret?: boolean },
): Promise<void> {
  const { server, user, api, clock, fleet } = simulation;
  // A backup of a moment when the operator is midway is not tried.
  if (!(await simulation.settle()) || server.list().some(({ metadata }) => metadata.deletionTimestamp)) return;
  const from = user.namespace;
  const to = !how.moves ? from : from === OTHER_NAMESPACE ? fleet.namespace : OTHER_NAMESPACE;
  const isResource = ({ kind }: Manifest): boolean => kind === api.kind;
  const doomed = server.list().filter((object) => (object.metadata.namespace ?? (isResource(object) && from)) === from);
  const isKept = (object: Manifest): boolean =>
    isResource(object) || ['Secret', 'ConfigMap', CLAIM].includes(object.kind) || user.inputs.has(idOf(object));
  const lost = how.losesSecret
    ? choose(
        doomed.filter(({ kind }) => kind === 'Secret'),
        variant,
      )
    : undefined;

  const order = choose(ORDERS, variant);
  const gap = (choose([0, 1, 20], Math.floor(variant / 3)) ?? 0) * SECOND;
  const backup = new Random(variant).shuffled(doomed.filter((object) => isKept(object) && object !== lost));
  const [resources, others] = [backup.filter(isResource), backup.filter((object) => !isResource(object))];
  const half = backup.length >> 1;
  const batches =
    order === 'in a random order'
      ? [backup.slice(0, half), backup.slice(half)]
      : order === 'resources first'
        ? [resources, others]
        : [others, resources];
  const but = lost ? `, without ${titleOf(lost)}` : '';
  simulation.tell(
    `Lose the namespace, and restore it${to === from ? '' : ` as ${to}`}${but}: ${order ?? ''}, the rest ${gap / SECOND} s later`,
  );

  const disaster = new Actor(server, DISASTER);
  for (const object of [...doomed.filter(isResource), ...doomed.filter((one) => !isResource(one))]) {
    if (object.metadata.finalizers) disaster.patch(object, { metadata: { finalizers: null } });
    disaster.delete(object);
  }
  user.mayRestart(...user.members);
  await clock.pass(2 * SECOND);

  if (!server.current(namespaceNamed(to))) user.commit(namespaceNamed(to));
  user.namespace = to;
  for (const input of [...user.inputs.values()].filter(({ metadata }) => metadata.namespace === from)) {
    const moved = { ...input, metadata: { ...input.metadata, namespace: to } };
    user.inputs.delete(idOf(input));
    user.inputs.set(idOf(moved), moved);
  }
  const restorer = new Actor(server, RESTORER);
  for (const batch of batches) {
    for (const object of batch) {
      const restored = asRestored(object, to);
      // Like kubectl, it leaves an object that is there already.
      if (server.current(restored)) continue;
      restorer.create(restored);
      // Other products' operators report again, and the manual asks for a tool that restores the agents' records.
      if (object.status && !isResource(object)) restorer.setStatus(restored, object.status);
      adopt(simulation, restored);
      await clock.pass(5);
    }
    await clock.pass(gap);
  }
}

/** Git takes its fields back from the tool that restored them, so that a later edit can remove one. */
function adopt({ server, user, api }: Simulation, restored: Manifest): void {
  const member = user.members.find(({ name }) => restored.kind === api.kind && name === restored.metadata.name);
  const entries = server.current(restored)?.metadata.managedFields;
  if (!member || !entries) return;
  const managedFields = entries.map((entry) => {
    const annotations = entry.fieldsV1?.['f:metadata']?.['f:annotations'] ?? {};
    const notFromGit = Object.entries(annotations).filter(([key]) => key !== `f:${RESTART_WINDOW}`);
    return { ...entry, fieldsV1: { 'f:metadata': { 'f:annotations': Object.fromEntries(notFromGit) } } };
  });
  user.sync(member);
  const applied =
    server.current(restored)?.metadata.managedFields?.filter(({ operation }) => operation === 'Apply') ?? [];
  user.patch(restored, { metadata: { managedFields: [...applied, ...managedFields] } });
}

export const RESTORE_STEPS: GeneralSteps = {
  restore: { weight: 2, take: (simulation, _, variant) => restore(simulation, variant, {}) },
  restoreElsewhere: {
    needs: ({ api }) => api.namespaced,
    take: (simulation, _, variant) => restore(simulation, variant, { moves: true }),
  },
  restoreInPart: { take: (simulation, _, variant) => restore(simulation, variant, { losesSecret: true }) },
};
