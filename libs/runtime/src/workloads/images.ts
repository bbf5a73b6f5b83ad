import { isList, isRecord, valueAt, withValueAt } from '@flotilla/json';

/** What a container runs. */
export interface Image {
  readonly image: string;
  readonly imagePullPolicy?: string;
}

const LISTS = ['containers', 'initContainers'].map((list) => ['spec', list]);

/** The images of a pod template, by the container's name. */
export function imagesOf(template: unknown): Record<string, Image> {
  const containers = LISTS.map((path) => valueAt(template, path)).flatMap((list) => (isList(list) ? list : []));
  return Object.fromEntries(
    containers.filter(isRecord).flatMap(({ name, image, imagePullPolicy: policy }) => {
      if (typeof name !== 'string' || typeof image !== 'string') return [];
      return [[name, { image, imagePullPolicy: typeof policy === 'string' ? policy : undefined }]];
    }),
  );
}

/** A pod template in which the containers of these names run these images. */
export function withImages(template: object, images: Readonly<Record<string, Image>>): object {
  const replaced = (container: unknown): unknown =>
    isRecord(container) ? { ...container, ...images[String(container.name)] } : container;
  return LISTS.reduce((result, path) => {
    const containers = valueAt(result, path);
    return isList(containers) ? withValueAt(result, path, containers.map(replaced)) : result;
  }, template);
}
