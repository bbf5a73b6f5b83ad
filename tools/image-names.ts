import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { UserError, root, version } from './workspace.ts';

const Image = z.object({ registry: z.string(), repository: z.string(), tag: z.string(), digest: z.string() });
type Image = z.infer<typeof Image>;

export function reference({ registry, repository, tag, digest }: Image): string {
  return `${registry && `${registry}/`}${repository}${tag && `:${tag}`}${digest && `@${digest}`}`;
}

/** Checks the value of a `--registry` option. */
export function parseRegistry(option = ''): string {
  const registry = option.replace(/\/$/, '');
  if (registry === '' || /^([\w.-]+|\[[\da-f:]+\])(:\d+)?(\/[a-z\d]+([._-]+[a-z\d]+)*)*$/.test(registry))
    return registry;
  throw new UserError(`--registry takes a host and a lower-case path, as registry.example.com/team, not "${option}".`);
}

/** The name under which the charts look for an operator's image. */
export function operatorImage(operator: string, registry: string): string {
  return reference({
    registry,
    repository: `flotilla-${operator}`,
    tag: version(operator).replace('+', '_'),
    digest: '',
  });
}

/** The operators' own images, and then their workloads'. */
export function defaultImages(operators: readonly string[], registry: string): string[] {
  const own = operators.map((operator) => operatorImage(operator, registry));
  return [...own, ...new Set(operators.flatMap(workloadImages).map(reference))];
}

/** The images that an operator gives its workloads by default, as its chart's values name them. */
export function workloadImages(operator: string): Image[] {
  const text = readFileSync(join(root, 'charts', operator, 'values.yaml'), 'utf8');
  const { image: _own, ...values } = z.record(z.string(), z.unknown()).parse(parse(text));
  return imagesIn(values);
}

function imagesIn(value: unknown): Image[] {
  if (typeof value !== 'object' || value === null) return [];
  const image = Image.partial().required({ repository: true }).safeParse(value).data;
  return image ? [{ registry: '', tag: '', digest: '', ...image }] : Object.values(value).flatMap(imagesIn);
}
