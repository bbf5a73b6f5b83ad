// The containers of a pod template, init containers included.
import { isList, isRecord, valueAt, withValueAt } from '@flotilla/json';

export type Container = Readonly<Record<string, unknown>>;

const LISTS = ['containers', 'initContainers'].map((list) => ['spec', list]);

export function containersOf(template: unknown): Container[] {
  return LISTS.map((path) => valueAt(template, path)).flatMap((list) => (isList(list) ? list.filter(isRecord) : []));
}

export function mapContainers(template: object, change: (container: Container) => Container): object {
  return LISTS.reduce((result, path) => {
    const list = valueAt(result, path);
    if (!isList(list)) return result;
    const changed = list.map((item) => (isRecord(item) ? change(item) : item));
    return withValueAt(result, path, changed);
  }, template);
}
