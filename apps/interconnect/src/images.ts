// The image of a mesh that names none.
import { APPLIED_HASH, isManagedBy, type Context } from '@flotilla/runtime';
import { ORIGINAL } from './adoption.ts';
import type { Status } from './api.ts';
import type { DefaultImages, Mesh } from './mesh.ts';
import { INHERITED_IMAGE, routerOf, storedWorkloads, type Workload } from './workload.ts';

export const DEFAULT_IMAGES: DefaultImages = {
  'qpid-dispatch': 'quay.io/interconnectedcloud/qdrouterd:1.13.0',
  'skupper-router': 'quay.io/skupper/skupper-router:3.4.2',
};

/** What the routers ran when they were taken over, unless the spec named an image then. */
export function inheritedImage(mesh: Mesh, last: Status | undefined, context: Context): string | undefined {
  const stored = storedWorkloads(mesh, context);
  const original = stored.find((workload) => isOriginal(workload, last));
  if (original && !mesh.spec.deploymentPlan.image) return routerOf(original)?.image;
  return stored.map(({ metadata }) => metadata.annotations?.[INHERITED_IMAGE]).find(Boolean) ?? last?.inheritedImage;
}

/** Once the status knows the workload, one without our annotations has been tampered with, and its image is drift. */
function isOriginal(workload: Workload, last: Status | undefined): boolean {
  if (workload.metadata.annotations?.[APPLIED_HASH] !== undefined) return false;
  return last?.workload === undefined || isManagedBy(workload, ORIGINAL);
}

/**
 * An inherited image gives way only to one that a person chose. The built-in default is no choice, whether mirrored or
 * pinned, as packaging does that. But routers that already run a pinned default do not go back.
 */
export function withInherited(images: DefaultImages, inherited: string, mesh: Mesh, context: Context): DefaultImages {
  const offered = images['qpid-dispatch'];
  const isChosen = nameAndTag(offered) !== nameAndTag(DEFAULT_IMAGES['qpid-dispatch']);
  const hasMoved =
    offered.includes('@') && storedWorkloads(mesh, context).some((one) => routerOf(one)?.image === offered);
  return isChosen || hasMoved ? images : { ...images, 'qpid-dispatch': inherited };
}

const nameAndTag = (image: string): string => image.slice(image.lastIndexOf('/') + 1).replace(/@.*/, '');
