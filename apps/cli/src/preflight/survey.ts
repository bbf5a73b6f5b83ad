import { ApiError, type Obj, type Query } from '@flotilla/kube-client';
import type { Operator, Original } from '@flotilla/runtime';
import { HIDDEN, type Cluster } from '../cluster/cluster.ts';
import type { Shell } from './shell.ts';

/** Something that makes a take-over unsafe. */
export interface Finding {
  readonly check: 'unknown' | 'crd' | 'webhook' | 'installer' | 'original' | 'finalizer' | 'value' | 'resource';
  /** Such as `Deployment messaging/qdr-operator`. */
  readonly subject: string;
  readonly message: string;
  /** Lines of shell that mend it, in order. */
  readonly commands: readonly string[];
}

/** What the checks share. It keeps a list of what could not be read, so that none of that passes for absent. */
export class Survey {
  readonly cluster: Cluster;
  readonly operator: Operator;
  readonly original: Original;
  readonly shell: Shell;
  readonly #failures = new Map<string, string>();

  constructor(cluster: Cluster, operator: Operator, original: Original, shell: Shell) {
    this.cluster = cluster;
    this.operator = operator;
    this.original = original;
    this.shell = shell;
  }

  /** Empty if the kind is not served, or cannot be read. */
  async list(query: Query): Promise<Obj[]> {
    const { plural } = query.kind;
    try {
      // The server answers 403 before 404.
      const objects = (await this.cluster.serves(query.kind)) ? await this.cluster.list(query) : [];
      if (objects !== HIDDEN) return objects;
      this.#failures.set(plural, 'You may not list them. Run this again as someone who may');
    } catch (error) {
      if (!(error instanceof ApiError) || error.code === 401) throw error;
      this.#failures.set(plural, `They cannot be listed: ${error.message}`);
    }
    return [];
  }

  named(kind: Query['kind'], name: string): Promise<Obj[]> {
    return this.list({ kind, fieldSelector: `metadata.name=${name}` });
  }

  hasFailed({ plural }: Query['kind']): boolean {
    return this.#failures.has(plural);
  }

  unknowns(again: string): Finding[] {
    return [...this.#failures]
      .sort()
      .map(([subject, message]) => ({ check: 'unknown', subject, message, commands: [again] }));
  }
}
