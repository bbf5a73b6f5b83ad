import { hasLabels, type Labels } from '@flotilla/kube-client';
import type { PodSpec } from '@flotilla/kube-client/kinds';
import type { Original } from '@flotilla/runtime';

/** One of our charts made it. */
export const isOurs = (object: Parameters<typeof hasLabels>[0]): boolean =>
  hasLabels(object, { 'app.kubernetes.io/part-of': 'flotilla' });

/** Mirrors keep the end of a repository's name. Its bundle and catalog, such as `NAME-registry`, are other images. */
export function isImageOf(image: string | undefined, name: string): boolean {
  const repository = (image ?? '').replace(/@.*/, '').replace(/:[^/]*$/, '');
  return ['/', '-', '_'].some((separator) => `/${repository}`.endsWith(separator + name));
}

/** Takes a pod, or a pod template. */
export function looksOriginal(
  { metadata = {}, spec }: { readonly metadata?: { readonly labels?: Labels }; readonly spec?: PodSpec },
  { names, labels, flag }: Original['pods'],
): boolean {
  if (isOurs({ metadata })) return false;
  if (hasLabels({ metadata }, labels)) return true;
  return (spec?.containers ?? []).some(({ name, image, command = [], args = [], env = [] }) => {
    // The Operator SDK's manifests set that variable.
    const own = [name, command[0]?.split('/').at(-1), env.find((one) => one.name === 'OPERATOR_NAME')?.value];
    const hasFlag = flag !== undefined && [...command, ...args].some((arg) => arg.split('=')[0] === flag);
    return hasFlag || names.some((known) => own.includes(known) || isImageOf(image, known));
  });
}
