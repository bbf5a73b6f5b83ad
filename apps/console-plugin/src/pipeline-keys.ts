// After a take-over, NetObserv's pipeline goes on mounting the same copies of certificates as the console.
import type { Context } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import * as z from 'zod';
import type { Spec } from './api.ts';
import { gatewayCa } from './config/loki.ts';
import type { Mount } from './config/tls.ts';
import type { Flags } from './flags.ts';
import { PIPELINE_CONFIGS } from './names.ts';

const key = z.string().optional();
/** NetObserv's references to a certificate and to a file. */
const reference = z.object({
  type: key,
  name: z.string(),
  namespace: z.string(),
  certFile: key,
  certKey: key,
  file: key,
});

/** The keys of a source that any part of the spec names. None unless a pipeline runs that could share its copy. */
export function pipelineKeys(
  spec: Spec,
  source: Pick<Mount, 'type' | 'name' | 'namespace'>,
  flags: Flags,
  context: Context,
): string[] {
  if (flags.besideNetobserv || !PIPELINE_CONFIGS.some((name) => context.peek(ConfigMap, name, spec.namespace)))
    return [];
  const implied = spec.loki.enable && spec.loki.mode === 'LokiStack' ? [gatewayCa(spec)] : [];
  return referencesIn([spec, implied])
    .filter(({ name, namespace }) => name === source.name && namespace === source.namespace)
    .filter(({ type }) => (type === 'configmap') === (source.type === 'configmap'))
    .flatMap(({ certFile, certKey, file }) => [certFile, certKey, file].flatMap((name) => (name ? [name] : [])));
}

/** Passes over a block that is not enabled. */
function referencesIn(value: unknown): z.output<typeof reference>[] {
  if (typeof value !== 'object' || value === null || ('enable' in value && value.enable === false)) return [];
  const found = 'namespace' in value ? reference.safeParse(value).data : undefined;
  return found ? [found] : Object.values(value).flatMap(referencesIn);
}
