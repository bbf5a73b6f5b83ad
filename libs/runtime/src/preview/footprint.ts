import { sourceOf, type Obj, type Ref } from '@flotilla/kube-client';
import type { Reads } from '../loop/reconcile/reads.ts';
import { nameOf } from './display.ts';

/** What the runs of one plan have touched. Objects go by `nameOf`. */
export class Footprint {
  /** The resource, and all that it applies, keeps, patches or removes. */
  readonly writes = new Set<string>();
  /** Those, and all that it asked for by name, found or not. */
  readonly touches = new Set<string>();
  /** The kinds of which it listed other people's objects. */
  readonly lists = new Set<string>();

  add(resource: Obj | undefined, { named, listed }: Reads, children: readonly { readonly ref: Ref }[]): void {
    for (const name of [...(resource ? [nameOf(resource)] : []), ...children.map(({ ref }) => nameOfRef(ref))]) {
      this.writes.add(name);
      this.touches.add(name);
    }
    for (const ref of named) this.touches.add(nameOfRef(ref));
    for (const { what } of listed) this.lists.add(sourceOf(what).kind);
  }
}

const nameOfRef = ({ kind, namespace, name }: Ref): string =>
  nameOf({ kind: kind.kind, metadata: { namespace, name } });
