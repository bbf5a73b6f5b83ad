import { containersOf, mapContainers } from './containers.ts';

/** What a container runs. */
export interface Image {
  readonly image: string;
  readonly imagePullPolicy?: string;
}

/** The images of a pod template, by the container's name. */
export function imagesOf(template: unknown): Record<string, Image> {
  return Object.fromEntries(
    containersOf(template).flatMap(({ name, image, imagePullPolicy: policy }) => {
      if (typeof name !== 'string' || typeof image !== 'string') return [];
      return [[name, { image, imagePullPolicy: typeof policy === 'string' ? policy : undefined }]];
    }),
  );
}

/** A pod template in which the containers of these names run these images. */
export function withImages(template: object, images: Readonly<Record<string, Image>>): object {
  return mapContainers(template, (container) => ({ ...container, ...images[String(container.name)] }));
}

export function withoutImages(template: object): object {
  return mapContainers(template, (container) => ({ ...container, image: undefined, imagePullPolicy: undefined }));
}
