import { invalid, isProblem, type Problem } from '@flotilla/runtime';
import * as z from 'zod';
import type { ProvisionManager } from './api.ts';

export interface ContainerChoice {
  readonly image: string;
  readonly command?: readonly string[];
}

export interface Containers {
  /** Also tells the generation of the image: a list means R2005 or later. An older one exits on a newer flag. */
  readonly form: 'map' | 'list';
  readonly provisioner: ContainerChoice;
  readonly init: Partial<ContainerChoice>;
}

const FIELD = 'spec.serviceConfiguration.containers';

// The CRD cannot look into this field, so its limits are here.
const MAX_CONTAINERS = 64;
const command = z.array(z.string().max(128 * 1024)).max(1024);

const listForm = z.array(z.looseObject({ name: z.string().nullish() }));
const mapForm = z.record(z.string(), z.unknown());
const choice = z.object({ image: z.string().max(1024).nullish(), command: command.nullish() }).nullish();
const known = z.object({ provisioner: choice, init: choice });

export function readContainers(resource: ProvisionManager): Containers | Problem {
  const { containers = {}, globalVrouterConfiguration } = resource.spec.serviceConfiguration;
  const named = byName(containers);
  if (isProblem(named)) return named;

  const parsed = known.safeParse(named.entries);
  if (!parsed.success) {
    const causes = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    return invalid(FIELD, causes.join('; '));
  }
  const { provisioner, init } = parsed.data;
  if (!provisioner?.image?.trim()) return invalid(FIELD, 'must give the image of "provisioner"');
  if (named.form === 'map' && globalVrouterConfiguration) {
    const reason = 'needs an image of R2005 or later, which is chosen by writing containers as a list';
    return invalid('spec.serviceConfiguration.globalVrouterConfiguration', reason);
  }
  return { form: named.form, provisioner: { ...chosen(provisioner), image: provisioner.image }, init: chosen(init) };
}

function byName(containers: unknown): { form: Containers['form']; entries: Record<string, unknown> } | Problem {
  if (typeof containers === 'object' && Object.keys(containers ?? {}).length > MAX_CONTAINERS) {
    return invalid(FIELD, `may have at most ${MAX_CONTAINERS} containers`);
  }
  const map = mapForm.safeParse(containers);
  if (map.success) return { form: 'map', entries: map.data };
  const list = listForm.safeParse(containers);
  if (!list.success) return invalid(FIELD, 'must be a list of containers, each with a name, or a map of them by name');

  const entries = new Map<string, unknown>();
  for (const { name, ...container } of list.data) {
    if (!name) continue;
    if (entries.has(name)) return invalid(FIELD, `names ${JSON.stringify(name)} more than once`);
    entries.set(name, container);
  }
  return { form: 'list', entries: Object.fromEntries(entries) };
}

function chosen(given: z.infer<typeof choice>): Partial<ContainerChoice> {
  return {
    image: given?.image?.length ? given.image : undefined,
    command: given?.command?.length ? given.command : undefined,
  };
}
