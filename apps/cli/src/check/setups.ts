import { hash } from '@flotilla/json';
import type { Operator } from '@flotilla/runtime';
import { isConfig, nameOf, type Finding, type Setup } from '@flotilla/runtime/internal';
import { sourcesOf, type Source } from '../container-env.ts';
import { OPERATORS } from '../operators.ts';
import { findingOn } from '../repository/findings.ts';
import type { Entry } from '../repository/repository.ts';
import { containerOf, isDeploymentOf, settingsOf, setupOf, unknownNotes, type Settings } from '../settings.ts';

interface Installed {
  /** The same object for the same settings. */
  readonly setup: Setup;
  /** By `nameOf`, what its settings come from. */
  readonly inputs: readonly string[];
  readonly findings: readonly Finding[];
}

/** The operators, each with the flags of its Deployment if the files hold that, and with those of `--set`. */
export class Setups {
  readonly #overrides: readonly string[];
  readonly #defaults: ReadonlyMap<Operator, Setup>;
  readonly #known = new Map<string, Setup>();

  /** Throws if one of `overrides` is wrong. */
  constructor(overrides: readonly string[]) {
    this.#overrides = overrides;
    this.#defaults = new Map(OPERATORS.map((one) => [one, this.#setupOf(settingsOf(one, undefined, overrides))]));
  }

  /** `entries` has a cluster's objects, by `nameOf`. */
  of(operator: Operator, entries: ReadonlyMap<string, Entry> = new Map()): Installed {
    const entry = entries.values().find(({ object }) => object && isDeploymentOf(operator, object));
    const deployment = entry?.object && isDeploymentOf(operator, entry.object) ? entry.object : undefined;
    const setup = this.#defaults.get(operator);
    if (setup && !deployment) return { setup, inputs: [], findings: [] };
    const nameOfSource = ({ kind, name }: Source): string =>
      nameOf({ kind, metadata: { name, namespace: entry?.namespace } });
    const settings = settingsOf(operator, deployment, this.#overrides, (source) => {
      const object = entries.get(nameOfSource(source))?.object;
      return object && isConfig(object) ? (object.data ?? {}) : undefined;
    });
    return {
      setup: this.#setupOf(settings),
      inputs: [entry?.name ?? [], sourcesOf(containerOf(deployment)).map(nameOfSource)].flat(),
      findings: entry ? unknownNotes(settings).map((note) => findingOn(entry, 'waiting', note)) : [],
    };
  }

  #setupOf(settings: Settings): Setup {
    const key = hash([settings.operator.name, settings.given]);
    const setup = this.#known.get(key) ?? setupOf(settings);
    this.#known.set(key, setup);
    return setup;
  }
}
