// What our CRD does to resources that an original's CRD of the same name takes.
import type { Definition } from './crd.ts';
import { narrowings } from './narrowings.ts';

/** One line for each, with the limits last. */
export function differences(theirs: Definition, ours: Definition, withLimits: boolean): string[] {
  const inVersions = [...theirs.versions].flatMap(([version, schema]) => {
    const own = ours.versions.get(version);
    if (!own) return [`${version}: ours does not serve this version`];
    const found = narrowings(schema, own);
    const limits = withLimits ? found.filter(({ kind }) => kind === 'limit') : [];
    return [...found.filter(({ kind }) => kind !== 'limit'), ...limits].map(
      ({ path, message }) => `${`${version} ${path}`.trim()}: ours ${message}`,
    );
  });
  return [
    ...(theirs.scope === ours.scope ? [] : [`ours has the scope ${ours.scope}, in place of ${theirs.scope}`]),
    ...(theirs.keepsUnknown && !ours.keepsUnknown ? ['ours drops fields that neither schema names'] : []),
    ...inVersions,
  ];
}
