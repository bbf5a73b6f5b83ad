import type { ClusterVersion } from '@flotilla/runtime/kinds';

export const IMAGE = /^[^\s;=]+$/;

const NETOBSERV = 'quay.io/netobserv/';
// NetObserv 1.11.3 names two tags: this one for OpenShift 4.15 and later, and `-pf4` for earlier versions.
const PLUGIN_IMAGE = `${NETOBSERV}network-observability-console-plugin:v1.11.3-community`;
export const DEFAULT_PLUGIN_IMAGES = `default=${PLUGIN_IMAGE}-pf4;4.15.0=${PLUGIN_IMAGE}`;
export const DEFAULT_STANDALONE_IMAGE = `${NETOBSERV}network-observability-standalone-frontend:v1.11.3-community`;

interface Choice {
  readonly image: string;
  /** The first OpenShift version that it is for. The default has none. */
  readonly from?: number;
}

/** Reads one image, or `default=IMAGE;4.15.0=IMAGE` in rising order. Undefined if the text is neither. */
export function parseImages(text: string): Choice[] | undefined {
  if (IMAGE.test(text.trim())) return [{ image: text.trim() }];
  const choices: Choice[] = [];
  for (const entry of text.split(';').filter((part) => part.trim() !== '')) {
    const [key = '', image = '', ...rest] = entry.split('=').map((part) => part.trim());
    const from = rank(key);
    const fits =
      from === undefined
        ? key === 'default' && choices.every((earlier) => earlier.from !== undefined)
        : choices.every((earlier) => (earlier.from ?? -1) < from);
    if (!fits || !IMAGE.test(image) || rest.length > 0) return undefined;
    choices.push({ image, from });
  }
  return choices.length > 0 ? choices : undefined;
}

/** Each range of OpenShift versions needs a build against its own version of the console's widgets. */
export function pluginImage(images: string, cluster: ClusterVersion | undefined): string {
  const choices = parseImages(images) ?? [];
  const running = rank(cluster?.status?.history?.find(({ state }) => state === 'Completed')?.version ?? '') ?? -1;
  const choice =
    choices.findLast(({ from }) => from !== undefined && from <= running) ??
    choices.find(({ from }) => from === undefined) ??
    choices[0];
  if (!choice) throw new Error(`--console-plugin-images names no image: ${images}`);
  return choice.image;
}

/** The image's tag or digest, as far as a label value can hold it. */
export function versionLabel(image: string): string {
  const tag = /:([\w.-]+)$/.exec(image)?.[1] ?? '';
  return tag.slice(0, 63).replace(/^[_.-]+|[_.-]+$/g, '') || 'unknown';
}

/** The chart passes an image whether or not the user chose it. A default that comes from a mirror is still a default. */
export function isDefault(image: string): boolean {
  return [PLUGIN_IMAGE, `${PLUGIN_IMAGE}-pf4`, DEFAULT_STANDALONE_IMAGE].some(
    (one) => one.slice(NETOBSERV.length) === image.slice(folderOf(image).length),
  );
}

/**
 * False only if `image` is known to be no later a release than `other`. A tag tells that only without a digest, and only
 * in NetObserv's registry or beside `mirrored`: others number their builds as they like.
 */
export function mayBeNewer(image: string, other: string, mirrored: string): boolean {
  const isTold = !image.includes('@') && [NETOBSERV, folderOf(mirrored)].includes(folderOf(image));
  return !isTold || (versionOf(image) ?? Infinity) > (versionOf(other) ?? -1);
}

/** True only if the tags of two images of one name tell so, in whichever registry. A digest can stand for any release. */
export function isOlder(image: string, other: string): boolean {
  const [version, otherVersion] = [versionOf(image), versionOf(other)];
  const isTold = !image.includes('@') && nameOf(image) === nameOf(other);
  return isTold && version !== undefined && otherVersion !== undefined && version < otherVersion;
}

/** The rank of the version in the image's tag. */
export function versionOf(image: string): number | undefined {
  return rank(/:([\w.-]+)(@.*)?$/.exec(image)?.[1] ?? '');
}

function folderOf(image: string): string {
  return image.slice(0, image.lastIndexOf('/') + 1);
}

function nameOf(image: string): string {
  return image.slice(folderOf(image).length).replace(/[:@].*/, '');
}

/** Orders versions, ignoring a pre-release or build part. */
export function rank(version: string): number | undefined {
  const match = /^v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?(?:[-+].*)?$/.exec(version);
  return match ? Number(match[1]) * 1e8 + Number(match[2]) * 1e4 + Number(match[3] ?? 0) : undefined;
}
