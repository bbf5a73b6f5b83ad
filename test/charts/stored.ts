import { isList, isRecord } from '@flotilla/json';
import type { AnyObj, Cluster } from '../harness/index.ts';

/** Where the server's copy lacks or changes something that was rendered. What the server adds is no difference. */
export function differences(rendered: unknown, stored: unknown, path = ''): string[] {
  if (isRecord(rendered) && isRecord(stored)) {
    return Object.entries(rendered).flatMap(([key, value]) => differences(value, stored[key], `${path}.${key}`));
  }
  if (isList(rendered) && isList(stored) && rendered.length === stored.length) {
    return rendered.flatMap((item, index) => differences(item, stored[index], `${path}[${index}]`));
  }
  if ((rendered ?? undefined) === stored) return [];
  return [`${path}: rendered ${JSON.stringify(rendered)}, stored ${JSON.stringify(stored)}`];
}

/** What Argo CD would show as OutOfSync. */
export async function drift(cluster: Cluster, rendered: readonly AnyObj[]): Promise<string[]> {
  const found = rendered.map(async (object) => {
    const { name, namespace } = object.metadata;
    return differences(object, await cluster.find(object, name, namespace), `${object.kind} ${name} `);
  });
  return (await Promise.all(found)).flat();
}
