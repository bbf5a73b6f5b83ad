// The image that NetObserv ran. The console keeps it for as long as ours could be an older release.
import { isManagedBy, parseJson, stalled } from '@flotilla/runtime';
import type { Child, Context, Labels, PlannedEvent, Problem } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import * as z from 'zod';
import type { Flags } from './flags.ts';
import { DEFAULT_STANDALONE_IMAGE, hasReact18, IMAGE, isDefault, isOlder, mayBeNewer } from './images.ts';
import { INHERITED_IMAGE_RECORD, ORIGINAL_MANAGER } from './names.ts';
import { isAdopted, managed } from './ownership.ts';
import type { Mode, StoredConsole } from './stored.ts';

const ANNOTATION = 'flotilla.io/inherited-image';
const KEY = 'inherited.json';
const CHART_VALUES: Record<Mode, string> = { plugin: 'pluginImages', standalone: 'standaloneImage' };

const schema = z.object({
  image: z.string().regex(IMAGE),
  mode: z.enum(['plugin', 'standalone']),
  /** From NetObserv's own file, since a digest does not tell. */
  release: z.string().optional(),
  /** The version of OpenShift for which NetObserv chose it. */
  openShift: z.string().optional(),
});
export type Inherited = z.output<typeof schema>;

/** The image that the console is to run, and the one that it has inherited. */
interface Chosen {
  readonly image: string;
  readonly inherited?: Inherited;
}

/**
 * It is noted on the Deployment and in a ConfigMap, so that either can be lost. Never on the FlowCollector, whose author
 * could then run any image in any namespace.
 */
export function inheritedImage(
  stored: readonly StoredConsole[],
  { namespace, mode, offered, openShift }: { namespace: string; mode: Mode; offered: string; openShift: string },
  flags: Flags,
  context: Context,
): Inherited | undefined {
  const noted = [
    ...stored.map(({ deployment }) => deployment?.metadata.annotations?.[ANNOTATION]),
    context.getOwn(ConfigMap, INHERITED_IMAGE_RECORD, namespace)?.data?.[KEY],
  ].flatMap((text) => schema.safeParse(parseJson(text ?? '')).data ?? [])[0];
  const original = stored.find(isOriginal);
  const image = original?.image;
  if (!original || image === undefined || image === noted?.image) return noted;
  if (!mayBeNewer(image, DEFAULT_STANDALONE_IMAGE, flags.standaloneImage) && !isOlder(offered, image)) return undefined;
  return { image, mode: original.mode ?? mode, release: original.release, openShift: openShift || undefined };
}

/** Beside a ConfigMap of ours, a Deployment that NetObserv has not written has been tampered with, and its image is drift. */
function isOriginal({ deployment, config }: StoredConsole): boolean {
  if (!deployment || isAdopted(deployment)) return false;
  return !config || !isAdopted(config) || isManagedBy(deployment, ORIGINAL_MANAGER);
}

/** The default yields unless it is known not to be older. An image that the user names yields if it is known to be. */
export function outranks({ image }: Inherited, offered: string, { netobservRelease }: Flags): boolean {
  return isDefault(offered, netobservRelease)
    ? mayBeNewer(image, DEFAULT_STANDALONE_IMAGE, offered)
    : isOlder(offered, image);
}

/** NetObserv would have moved to another build with the cluster, whose console cannot load this one. */
export function isOutgrown({ mode, openShift: former = '' }: Inherited, openShift: string): boolean {
  return mode === 'plugin' && hasReact18(former) === false && hasReact18(openShift) === true;
}

export function imageOutgrown({ inherited }: Chosen, offered: string, openShift: string, flags: Flags): PlannedEvent[] {
  if (!inherited || !isOutgrown(inherited, openShift) || !outranks(inherited, offered, flags)) return [];
  const message =
    `OpenShift ${openShift} cannot load ${inherited.image}, which NetObserv ran. ` +
    `The console runs ${offered}, which may be an older release. To run another, name it in the chart value ${CHART_VALUES.plugin}`;
  return [{ type: 'Warning', reason: 'ImageUnfit', message }];
}

/** The plugin and the standalone console are different builds, so neither image can stand in for the other. */
export function imageNeeded({ inherited }: Chosen, mode: Mode, offered: string, flags: Flags): Problem[] {
  if (!inherited || inherited.mode === mode || !outranks(inherited, offered, flags)) return [];
  const message = `The console has run ${inherited.image}, and its new mode would move it to ${offered}, which may be an older release`;
  return [stalled('ImageNeeded', `${message}. Name the image to run in the chart value ${CHART_VALUES[mode]}`)];
}

export function imageKept({ image }: Chosen, mode: Mode, offered: string, flags: Flags): PlannedEvent[] {
  if (image === offered) return [];
  const [kept, value] = [`The console keeps ${image}, which NetObserv ran`, CHART_VALUES[mode]];
  if (isDefault(offered, flags.netobservRelease)) {
    const message = `${kept}. To change it, give another tag than the default in the chart value ${value}`;
    return [{ type: 'Normal', reason: 'ImageKept', message }];
  }
  const message = `${kept}, since ${offered} is older. To go back to that, give its digest in the chart value ${value}`;
  return [{ type: 'Warning', reason: 'ImageKept', message }];
}

export function inheritedAnnotations(inherited: Inherited | undefined): Labels {
  return inherited ? { [ANNOTATION]: JSON.stringify(inherited) } : {};
}

/** Wanted also while the console is off. */
export function noteImage(inherited: Inherited | undefined, namespace: string, context: Context): Child[] {
  if (!inherited) return [];
  const metadata = { name: INHERITED_IMAGE_RECORD, namespace };
  return [managed(ConfigMap, ConfigMap.of({ metadata, data: { [KEY]: JSON.stringify(inherited) } }), [], context)];
}
