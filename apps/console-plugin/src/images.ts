import type { PlannedEvent } from '@flotilla/runtime';
import type { ClusterVersion } from '@flotilla/runtime/kinds';

export const IMAGE = /^[^\s;=]+$/;

const NETOBSERV = 'quay.io/netobserv/';
export const DEFAULT_RELEASE = '1.12.0';
const TAG = `v${DEFAULT_RELEASE}-community`;
const PLUGIN_IMAGE = `${NETOBSERV}network-observability-console-plugin:${TAG}`;
/** This OpenShift loads only builds on React 18. From this release of NetObserv on, the plain tag is such a build. */
const REACT_18 = { openShift: '4.22.0', release: '1.11.4' };
export const DEFAULT_PLUGIN_IMAGES = `default=${PLUGIN_IMAGE}-pf4;4.15.0=${PLUGIN_IMAGE}-pf5;${REACT_18.openShift}=${PLUGIN_IMAGE}`;
export const DEFAULT_STANDALONE_IMAGE = `${NETOBSERV}network-observability-standalone-frontend:${TAG}`;
const DEFAULTS = [PLUGIN_IMAGE, `${PLUGIN_IMAGE}-pf5`, `${PLUGIN_IMAGE}-pf4`, DEFAULT_STANDALONE_IMAGE];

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
  const running = rank(completedVersion(cluster)) ?? -1;
  const choice =
    choices.findLast(({ from }) => from !== undefined && from <= running) ??
    choices.find(({ from }) => from === undefined) ??
    choices[0];
  if (!choice) throw new Error(`--console-plugin-images names no image: ${images}`);
  return choice.image;
}

/** Whether the console of this OpenShift has it. Undefined if the text is no version. */
export function hasReact18(openShift: string): boolean | undefined {
  const running = rank(openShift);
  return running === undefined ? undefined : running >= (rank(REACT_18.openShift) ?? 0);
}

/** Only NetObserv's own tags tell which build an image is. */
export function imageUnfit(image: string, cluster: ClusterVersion | undefined): PlannedEvent[] {
  const version = completedVersion(cluster);
  const needsReact18 = hasReact18(version);
  if (needsReact18 === undefined || !isCommunityTag(image)) return [];
  const isReact18 = image.endsWith('-community') && (versionOf(image) ?? 0) >= (rank(REACT_18.release) ?? 0);
  if (isReact18 === needsReact18) return [];
  const needed = pluginImage(DEFAULT_PLUGIN_IMAGES, cluster);
  const message = `${image} is not built for the console of OpenShift ${version}. Name one that is, such as ${needed}, in the chart value pluginImages`;
  return [{ type: 'Warning', reason: 'ImageUnfit', message }];
}

/** Empty if no update has completed. */
export function completedVersion(cluster: ClusterVersion | undefined): string {
  return cluster?.status?.history?.find(({ state }) => state === 'Completed')?.version ?? '';
}

/** The image's tag or digest, as far as a label value can hold it. */
export function versionLabel(image: string): string {
  const tag = /:([\w.-]+)$/.exec(image)?.[1] ?? '';
  return tag.slice(0, 63).replace(/^[_.-]+|[_.-]+$/g, '') || 'unknown';
}

/**
 * The chart and OLM pass an image whether or not the user chose it. A default that comes from a mirror or has a digest is
 * still a default. A digest without a tag may be one, unless `release`, the setting, says otherwise.
 */
export function isDefault(image: string, release: string): boolean {
  const mayBeDefault = image.includes('@') && (release === '' || rank(release) === rank(DEFAULT_RELEASE));
  const tag = tagOf(image);
  return DEFAULTS.some(
    (one) => nameOf(one) === nameOf(image) && (tag === undefined ? mayBeDefault : tag === tagOf(one)),
  );
}

/** A chart that is given only a digest puts its default tag in front. That changes with the chart, and the image does not. */
export function isRetagged(image: string, running: string): boolean {
  const untagged = (one: string): string => one.replace(/:[\w.-]+@/, '@');
  return untagged(image) === untagged(running) && versionOf(running) !== undefined && isDefault(image, '');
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

/** A tag such as NetObserv gives its releases, with no digest to overrule it. */
export function isCommunityTag(image: string): boolean {
  return /:v\d+\.\d+\.\d+-community(-pf[45])?$/.test(image);
}

export function releaseInTag(image: string): string | undefined {
  return versionOf(image) === undefined ? undefined : tagOf(image);
}

/** The rank of the version in the image's tag. */
function versionOf(image: string): number | undefined {
  return rank(tagOf(image) ?? '');
}

function tagOf(image: string): string | undefined {
  return /:([\w.-]+)$/.exec(image.replace(/@.*/, ''))?.[1];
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
