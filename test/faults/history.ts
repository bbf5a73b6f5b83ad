import assert from 'node:assert/strict';
import { reflect } from '@flotilla/informers';
import { isList, isRecord, valueAt } from '@flotilla/json';
import type { Client, KindInfo, Obj } from '@flotilla/kube-client';
import { dataOf, isChild, titleOf } from './state.ts';

/** Every version of every object of some kinds, as a watch that nobody disturbs sees them. */
export class History {
  #versions: Obj[] = [];
  readonly #stop = new AbortController();

  constructor(client: Client, kinds: readonly KindInfo[]) {
    const ignore = (): void => undefined;
    for (const kind of kinds) {
      const changed = (event: { type: string; object?: Obj }): void => {
        if (event.object && event.type !== 'DELETED') this.#versions.push(event.object);
      };
      void reflect(
        client,
        { kind },
        { listing: ignore, listed: ignore, synced: ignore, failed: ignore, changed },
        this.#stop.signal,
      );
    }
  }

  of(...kinds: string[]): Obj[] {
    return this.#versions.filter(({ kind }) => kinds.includes(kind));
  }

  clear(): void {
    this.#versions = [];
  }

  stop(): void {
    this.#stop.abort();
  }

  /** A key may come and go with its child, but it never takes another value. */
  assertDataIsStable(kind: string): void {
    const first = new Map<string, string>();
    for (const object of this.of(kind).filter(isChild)) {
      for (const [key, value] of Object.entries(dataOf(object))) {
        const place = `${titleOf(object)} ${key}`;
        assert.ok((first.get(place) ?? value) === value, `${place} changed after it was stored`);
        first.set(place, value);
      }
    }
  }

  assertNoRollback(): void {
    for (const versions of Map.groupBy(
      this.of('Deployment', 'DaemonSet', 'StatefulSet'),
      ({ metadata }) => metadata.uid,
    ).values()) {
      const templates = versions.map((workload) => JSON.stringify(valueAt(workload, ['spec', 'template'])));
      const changes = templates.filter((template, index) => template !== templates[index - 1]);
      assert.equal(new Set(changes).size, changes.length, `${versions.map(titleOf)[0] ?? ''} was rolled back`);
    }
  }
}

export function conditionOf(resource: Obj | undefined, type: string): Record<string, unknown> | undefined {
  const conditions = valueAt(resource, ['status', 'conditions']);
  return (isList(conditions) ? conditions : []).filter(isRecord).find((condition) => condition.type === type);
}

export function assertKstatus(resource: Obj): void {
  const observed = valueAt(resource, ['status', 'observedGeneration']);
  if (typeof observed !== 'number' || observed < 1) return;
  const [ready, reconciling, stalled] = ['Ready', 'Reconciling', 'Stalled'].map((type) => conditionOf(resource, type));
  const abnormal = [reconciling, stalled].filter((condition) => condition !== undefined);
  const rules = {
    'Ready is present, and of the observed generation': ready?.observedGeneration === observed,
    'no generation is observed before it exists': observed <= (resource.metadata.generation ?? 0),
    'Reconciling and Stalled never appear together': abnormal.length < 2,
    'Reconciling and Stalled are True or absent, and imply Ready=False': abnormal.every(
      ({ status }) => status === 'True' && ready?.status === 'False',
    ),
  };
  for (const [rule, holds] of Object.entries(rules))
    assert.ok(holds, `kstatus: ${rule}: ${JSON.stringify(valueAt(resource, ['status']))}`);
}
