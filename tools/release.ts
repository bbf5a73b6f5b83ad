import { UserError, chooseOperators, declaredVersion } from './workspace.ts';

export interface Release {
  readonly version: string;
  /** Whose images are published. */
  readonly operators: readonly string[];
  /** The arguments of `npm run package`. None packs everything. */
  readonly packages: readonly string[];
}

/** What the tag releases of this checkout. */
export function declaredRelease(tag: string): Release {
  return releaseOf(tag, declaredVersion(), new Map(chooseOperators().map((name) => [name, declaredVersion(name)])));
}

/** What the tag `v1.2.3` or `<operator>-v1.2.3` releases. `versions` are the operators' declared ones. */
export function releaseOf(tag: string, suiteVersion: string, versions: ReadonlyMap<string, string>): Release {
  const [, operator, version] = /^(?:([a-z][a-z\d-]*?)-)?v(\d+\.\d+\.\d+.*)$/.exec(tag) ?? [];
  if (version === undefined || (operator !== undefined && !versions.has(operator))) {
    throw new UserError(`A release's tag is v1.2.3 or <operator>-v1.2.3, not "${tag}".`);
  }
  const operators = operator === undefined ? [...versions.keys()] : [operator];
  // A suite that took an operator at an older version would overwrite that version's image with newer code.
  const declared = [
    ...(operator === undefined ? [['package.json', suiteVersion] as const] : []),
    ...operators.map((name) => [`apps/${name}/package.json`, versions.get(name)] as const),
  ];
  const wrong = declared.filter(([, each]) => each !== version).map(([file, each]) => `${file} has ${each ?? 'none'}`);
  if (wrong.length > 0)
    throw new UserError(`The tag ${tag} needs the version ${version}, but ${wrong.join(', and ')}.`);
  return { version, operators, packages: operator === undefined ? [] : operators };
}
