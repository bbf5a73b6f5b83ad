import { Unknown, type Reader } from '@flotilla/informers';
import type { Kind, KindInfo, Obj, Ref } from '@flotilla/kube-client';
import type { Api } from '@flotilla/manifests';
import type { Owner } from '@flotilla/owner-refs';
import type { Generated } from './generated.ts';
import type { Context, Source } from '../authoring/plan.ts';
import type { Memory } from './memory.ts';
import type { Services } from './services.ts';

/** One run of a plan over the cache: the context that it is given, and what it was seen to depend on. */
export class Pass {
  readonly services: Services;
  readonly memory: Memory;
  readonly owner: Owner;
  readonly now: number;
  readonly observed = new Map<string, Source<unknown>>();
  readonly listedApis = new Set<Api>();
  wakeAt: number | undefined;
  /** Kept here as well as thrown, so that a plan which catches it cannot mistake it for an answer. */
  unknown: Unknown | undefined;

  constructor(services: Services, memory: Memory, owner: Owner) {
    this.services = services;
    this.memory = memory;
    this.owner = owner;
    this.now = services.clock.now();
    memory.reader.beginPass();
  }

  get reader(): Reader {
    return this.memory.reader;
  }

  /** A namespaced kind is looked for beside the resource, unless a namespace is given. */
  refTo(kind: KindInfo, name: string, namespace: string | undefined): Ref {
    if (!kind.namespaced) return { kind, name };
    const place = namespace ?? this.owner.resource?.metadata.namespace;
    if (place === undefined) throw new Error(`${kind.kind} ${name} needs a namespace`);
    return { kind, name, namespace: place };
  }

  wakeBy(time: number): void {
    this.wakeAt = Math.min(this.wakeAt ?? Infinity, time);
  }

  context(generated: Generated): Context {
    const { cache, observations, shared, digest } = this.services;
    const { reader } = this;
    return {
      get: <T extends Obj>(kind: Kind<T>, name: string, namespace?: string) => {
        const object = this.#read(() => cache.get(reader, this.refTo(kind, name, namespace), true));
        return object && kind.is(object) ? object : undefined;
      },
      peek: (kind, name, namespace) => this.#read(() => cache.get(reader, this.refTo(kind, name, namespace), false)),
      list: (kind, where = {}) => {
        if (isApi(kind)) this.listedApis.add(kind);
        return this.#read(() => cache.list(reader, kind, where)).filter((object) => kind.is(object));
      },
      serves: (kind) => this.#read(() => cache.watches.discovery.serves(reader, kind)),
      owns: (object) => [this.owner, ...shared].some((owner) => owner.relationTo(object) === 'ours'),
      passed: (time) => {
        if (time.getTime() > this.now) this.wakeBy(time.getTime());
        return time.getTime() <= this.now;
      },
      once: (key, make) => this.#read(() => generated.get(key, make)),
      observe: (source, part) => {
        this.observed.set(source.key, source);
        return this.#read(() => observations.observe(reader, source, part));
      },
      digest,
      now: new Date(this.now),
      failed: this.memory.failedCall,
    };
  }

  #read<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (error instanceof Unknown) this.unknown ??= error;
      throw error;
    }
  }
}

function isApi(kind: KindInfo): kind is Api {
  return 'definition' in kind;
}
