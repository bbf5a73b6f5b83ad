// The objects that take others with them when they are deleted.
import { groupOf } from '@flotilla/kube-client';
import { APIS } from '../operators.ts';
import type { Entry } from '../repository/repository.ts';
import { CRD } from '../repository/written.ts';
import type { Candidate, Cluster } from './clusters.ts';

const CRDS = new Map(APIS.map((api) => [api.kind, `${CRD.kind} ${api.plural}.${groupOf(api.apiVersion)}`]));

/** By `nameOf`, a resource's Namespace and its CRD. */
export const containersOf = ({ kind, namespace }: Entry): string[] =>
  [namespace === undefined ? undefined : `Namespace ${namespace}`, CRDS.get(kind)].filter((name) => name !== undefined);

/** Whether it has left one of the nearest places that had it. Between plain files, it may have moved. */
export function isRemoved(name: string, { head, base, standing }: Cluster): boolean {
  const [before, after] = [base.others.get(name) ?? [], head.others.get(name) ?? []];
  const isNew = ({ entry }: Candidate): boolean => !before.some((one) => one.entry.source.key === entry.source.key);
  const isLeft = ({ folder, nearness }: Candidate): boolean =>
    nearness === before[0]?.nearness && !after.some((one) => one.folder === folder);
  return before.some((one) => isLeft(one) && (standing.has(one.folder) || !after.some(isNew)));
}
