// What a provisioner image does to Contrail, as far as its tag and its command line tell.
import type { Containers } from './containers.ts';

export interface Provisioner {
  readonly image: string;
  readonly form: Containers['form'];
}

export function provisionerOf({ provisioner, form }: Containers): Provisioner {
  return { image: provisioner.image, form };
}

const R2011 = 2011;
const R21_3 = 2103;

/** Releases are named by year and month up to `R2011`, and by year and number from `R21.3`. The `R` may be left out. */
const RELEASE_TAG = /:r?(?:((?:19|20)(?:0[1-9]|1[0-2]))|(2[1-9])\.([1-4]))(?:[._-][\w.-]*)?$/i;

/** A number that sorts releases by age. Undefined for a tag such as `latest`, and for a digest alone. */
function releaseOf(image: string): number | undefined {
  const [, byMonth, year, number] = RELEASE_TAG.exec(image.replace(/@.*/, '')) ?? [];
  if (byMonth) return Number(byMonth);
  return year ? Number(year) * 100 + Number(number) : undefined;
}

/** It does so at every start, even if it is given no file. The map form stands for an image from before R2005. */
export function replacesLinkLocalServices({ image, form }: Provisioner): boolean {
  const release = releaseOf(image);
  return release === undefined ? form === 'list' : release >= R2011;
}

/** It knows its own machines by the pod annotation `managed_by`, which only the list form has. */
export function deletesOnlyItsOwn({ image, form }: Provisioner): boolean {
  return form === 'list' && (releaseOf(image) ?? 0) >= R21_3;
}
