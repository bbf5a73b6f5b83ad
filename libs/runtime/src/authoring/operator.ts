import type { Api } from '@flotilla/manifests';
import type { Registry } from 'prom-client';
import type * as z from 'zod';
import type { Controller } from './controller.ts';

/** What the process gives an operator's controllers. */
interface Services {
  /** Takes metrics that are not a plan's gauges. */
  readonly registry: Registry;
  /** The bytes of `memoryShare`. Undefined outside a running operator. */
  readonly memory?: number;
}

/** One program: its CRDs, flags and controllers. Its `name` is stored in clusters, so never change it. */
export interface Operator<Flags = unknown> {
  /** Its field manager and Lease are `flotilla-<name>`. */
  readonly name: string;
  /** One line, for `--help` and the chart. */
  readonly description: string;
  /** The oldest Kubernetes that it runs on, such as `1.21`. Default: 1.29. Its CRDs hold nothing that is newer. */
  readonly minKubernetes?: `1.${number}`;
  /** The CRDs that it installs. */
  readonly apis: readonly Api[];
  /**
   * Its own flags: `pollSeconds` is `--poll-seconds`. A field is a string, a number, a boolean or a list of strings,
   * which is typed with commas. Give each a default and a description; `.meta({ env })` names a variable to fall back on.
   */
  readonly flags: z.ZodObject & z.ZodType<Flags>;
  /** The fraction of the heap, up to a half, for what it keeps outside the cache. The cache gets that much less. */
  readonly memoryShare?: number;
  /** Also called to generate RBAC, so it does no I/O. */
  controllers(flags: Flags, services: Services): readonly Controller[];
}

/** Returns its argument, with the type of the flags inferred. Nothing runs until `runOperator`. */
export function defineOperator<Flags>(operator: Operator<Flags>): Operator<Flags> {
  return operator;
}
