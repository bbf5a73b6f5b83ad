import type { KindInfo } from '@flotilla/kube-client';
import { checkVersions, type Api } from '@flotilla/manifests';
import { Registry } from 'prom-client';
import type * as z from 'zod';
import type { Controller } from './controller.ts';
import type { Original } from './original.ts';
import { defaultVersion } from './version.ts';

/** What the process gives an operator's controllers. */
interface Services {
  /** Takes metrics that are not a plan's gauges. */
  readonly registry: Registry;
  /** The bytes of `memoryShare`. Undefined outside a running operator. */
  readonly memory?: number;
}

interface Definition<Flags> {
  /** Its field manager and Lease are `flotilla-<name>`. It is stored in clusters, so never change it. */
  readonly name: string;
  /** Such as `1.2.3`. Default: that in the `package.json` nearest to the program, or else `development`. */
  readonly version?: string;
  /** One line, for `--help` and the chart. */
  readonly description: string;
  /** The oldest Kubernetes that it runs on, such as `1.21`. Default: 1.29. Its CRDs hold nothing that is newer. */
  readonly minKubernetes?: `1.${number}`;
  /** The CRDs that it installs. Versions of one kind must have the same fields and rules. The highest is stored. */
  readonly apis: readonly Api[];
  /**
   * Its own flags: `pollSeconds` is `--poll-seconds`. A field is a string, a number, a boolean or a list of strings,
   * which is typed with commas. Give each a default and a description; `.meta({ env })` names a variable to fall back on.
   */
  readonly flags: z.ZodObject & z.ZodType<Flags>;
  /** The fraction of the heap, up to a half, for what it keeps outside the cache. The cache gets that much less. */
  readonly memoryShare?: number;
  /** The operator that it replaces, if any. */
  readonly original?: Original<NoInfer<Flags>>;
  /** Also called to generate RBAC, so it does no I/O. */
  controllers(flags: Flags, services: Services): readonly Controller[];
}

/** One program: its CRDs, flags and controllers. */
export interface Operator<Flags = unknown> extends Definition<Flags> {
  readonly version: string;
  /** Throws if they cannot serve the versions in `apis`. Without `services`, as in a test, metrics go nowhere. */
  controllers(flags: Flags, services?: Services): readonly Controller[];
}

/** Fills in the defaults, and infers the type of the flags. Nothing runs until `runOperator`. */
export function defineOperator<Flags>(definition: Definition<Flags>): Operator<Flags> {
  const { version = defaultVersion() } = definition;
  // It goes into a header and a label.
  if (typeof version !== 'string' || !/^[a-z\d][\w.+-]*$/i.test(version))
    throw new Error(`the version of ${definition.name} must be text such as "1.2.3", not ${JSON.stringify(version)}`);
  return {
    ...definition,
    version,
    controllers(flags, services = { registry: new Registry() }) {
      const controllers = definition.controllers(flags, services);
      checkVersions(definition.apis, kindsUsedBy(controllers));
      return controllers;
    },
  };
}

export function kindsUsedBy(controllers: readonly Controller[]): KindInfo[] {
  return controllers.flatMap(({ api, declaration }) => [api ?? [], declaration.uses.map(({ kind }) => kind)].flat());
}
