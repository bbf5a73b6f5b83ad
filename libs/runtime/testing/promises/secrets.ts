// docs/operating.md, "Backup and restore", and each guide's "What it can delete".
// Secrets go by name alone, so a promise outlasts a restore into another namespace.
import { GARBAGE_COLLECTOR } from '../cluster/garbage-collector.ts';
import { fieldsAt, mentions, type Fields, type Manifest } from '../objects.ts';
import { OTHER_NAMESPACE } from '../steps/restore.ts';
import { USER } from '../user.ts';
import type { UserPromise } from './promise.ts';
import type { Simulation } from '../simulation.ts';

/** An operator's own reasons why a Secret that is being deleted must stay. `owners` are as they were last stored. */
export type WhyKeep = (
  simulation: Simulation,
  secret: Manifest,
  about: { readonly owners: readonly (Manifest | undefined)[]; readonly isIrreplaceable: boolean },
) => string | undefined;

/** No CA, password or private key is replaced or deleted, and no Secret of the user's changed, without intent. */
export const keepsSecrets =
  (whyKeep?: WhyKeep): UserPromise<Simulation> =>
  (simulation, broken) => {
    const { operatorName, fleet, api, user, server } = simulation;
    const kept = new Map<string, Fields>();
    const provided = new Set<string>();
    const madeFor = new Map<string, string | undefined>();
    const owners = new Map<string | undefined, Manifest>();
    let approvalsSeen = 0;
    const placeOf = ({ metadata: { namespace = '', name } }: Manifest): string =>
      [fleet.namespace, OTHER_NAMESPACE].includes(namespace) ? name : `${namespace}/${name}`;

    function whyItMustStay(secret: Manifest, actor: string): string | undefined {
      const [name, { ownerReferences = [] }] = [placeOf(secret), secret.metadata];
      const isIrreplaceable = Object.keys(kept.get(name) ?? {}).length > 0;
      if (isIrreplaceable && (actor === operatorName || provided.has(name))) return 'nobody asked for that';
      return whyKeep?.(simulation, secret, {
        owners: ownerReferences.map(({ uid }) => owners.get(uid)),
        isIrreplaceable,
      });
    }

    /** Whoever deletes a resource gives up those of its Secrets that are already lost. One that is applied later is new. */
    function giveUpMissing({ metadata, spec }: Manifest): void {
      for (const name of kept.keys()) {
        const isItsOwn = provided.has(name)
          ? JSON.stringify(spec).includes(`"${name}"`)
          : madeFor.get(name) === metadata.name || name.startsWith(metadata.name);
        if (!isItsOwn || server.get('Secret', user.namespace, name)) continue;
        kept.delete(name);
        provided.delete(name);
      }
    }

    return {
      onChange({ actor, object, before, after }) {
        if (object.kind === api.kind) owners.set(object.metadata.uid, object);
        if (object.kind === api.kind && actor === USER && object.metadata.deletionTimestamp) giveUpMissing(object);
        if (object.kind !== 'Secret') return;
        for (const { message } of user.approvals.slice(approvalsSeen))
          for (const name of kept.keys()) if (mentions(message, name)) kept.delete(name);
        approvalsSeen = user.approvals.length;

        const name = placeOf(object);
        const data = fieldsAt(object, 'data');
        const known = kept.get(name) ?? {};
        if (actor === USER) {
          if (!before) provided.add(name);
          if (after && provided.has(name)) kept.set(name, data);
          // Whoever deletes a generated Secret asks for a new one.
          else if (!after && !provided.has(name)) kept.delete(name);
        } else if (!after && (actor === operatorName || actor === GARBAGE_COLLECTOR)) {
          const why = whyItMustStay(object, actor);
          if (why) broken(`Secret ${name} was deleted by ${actor}, though ${why}`);
          kept.delete(name);
        } else if (actor === operatorName) {
          madeFor.set(name, user.memberOf(object)?.name);
          const lost = Object.keys(known).filter((key) => data[key] !== known[key]);
          if (lost.length > 0) broken(`The operator wrote Secret ${name} with another ${lost.join(', ')}`);
          const keys = provided.has(name) ? [] : fleet.irreplaceable(object).filter((key) => key !== 'bob');
          kept.set(name, { ...known, ...Object.fromEntries(keys.map((key) => [key, data[key]])) });
        }
      },
    };
  };

/** What people added to a generated Secret stays. */
export const keepsAdditions: UserPromise<Simulation> = ({ operatorName }, broken) => {
  const additionsTo = (secret: Manifest | undefined): string[] =>
    ['data', 'metadata.labels', 'metadata.annotations']
      .flatMap((path) => Object.keys(fieldsAt(secret, path)))
      .filter((key) => key === 'bob' || key.startsWith('people.example/'));
  return {
    onChange({ actor, object, before, after }) {
      if (actor !== operatorName || object.kind !== 'Secret') return;
      const lost = additionsTo(before).filter((key) => !additionsTo(after).includes(key));
      if (lost.length > 0) broken(`The operator removed ${lost.join(', ')} from Secret ${object.metadata.name}`);
    },
  };
};
