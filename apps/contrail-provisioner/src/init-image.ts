import type { Labels } from '@flotilla/runtime';
import type { StatefulSet } from '@flotilla/runtime/kinds';
import { awaitsAdoption } from './stateful-set.ts';

const DEFAULT_TAG = '1.37.0';
export const DEFAULT_INIT_IMAGE = `docker.io/library/busybox:${DEFAULT_TAG}`;
const INHERITED_INIT_IMAGE = 'flotilla.io/inherited-init-image';

/**
 * The image of `init`, and what the StatefulSet must record of it. One that was taken over keeps its image until the
 * spec or the operator's flag names one, and any keeps a shorter name for the flag's image: its nodes may have no way to
 * pull ours, and a new name would restart its pods.
 */
export function initImageOf(
  named: string | undefined,
  flag: string,
  stored: StatefulSet | undefined,
): { readonly image: string; readonly annotations: Labels } {
  if (named) return { image: named, annotations: {} };
  const running = stored?.spec?.template.spec?.initContainers?.find(({ name }) => name === 'init')?.image;
  const inherited = stored && awaitsAdoption(stored) ? running : stored?.metadata.annotations?.[INHERITED_INIT_IMAGE];
  if (inherited && inherited !== flag && isShortFor(flag, DEFAULT_INIT_IMAGE))
    return { image: inherited, annotations: { [INHERITED_INIT_IMAGE]: inherited } };
  return { image: running && isShortFor(running, flag) ? running : flag, annotations: {} };
}

/** Whether `short` is `full`, but for parts that a default of plain `busybox` does not supply. */
function isShortFor(short: string, full: string): boolean {
  const parts = [/^docker\.io\//, /(?<=^|\/)library\//, new RegExp(`:${DEFAULT_TAG}(?=@|$)`)];
  return parts.reduce((names, part) => names.flatMap((name) => [name, name.replace(part, '')]), [full]).includes(short);
}
