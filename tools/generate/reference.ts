import { kindsIn, type Versions } from '@flotilla/manifests';
import { objectSchemaOf, type Schema } from '@flotilla/manifests/generate';
import type { Operator } from '@flotilla/runtime';
import { code, fieldRows, limitsOf, LONGEST_TEXT, namesIn, table, type Summary } from './fields.ts';
import { markdownFile } from './formats.ts';

/** Blocks that mean what they do in Kubernetes' own kinds. */
const STANDARD =
  /(^|\.)(affinity|autoscaler\.metrics|conditions|env|hostAliases|imagePullSecrets|ipBlock|resources|tolerations|topologySpreadConstraints|volumeMounts|volumes)$/;

const summary: Summary = (path, block) => (STANDARD.test(path) ? namesIn(block) : undefined);

export function referencePage({ name, apis }: Operator): string {
  return markdownFile(
    `# ${name}: field reference`,
    'The operator applies the defaults, and never writes them into your resource. A range bounds a number, or the length ' +
      `of a string, list or map. Bounds of 32 bits or ${LONGEST_TEXT} characters are not shown. \`kubectl explain\` describes every field.`,
    ...kindsIn(apis).map(referenceOf),
  );
}

/** The Markdown section that describes one kind. */
export function referenceOf([api, ...others]: Versions): string {
  const { kind, apiVersion, plural, shortNames, namespaced, description, validations, columns, scale } = api.definition;
  const { metadata, spec, status } = objectSchemaOf(api).properties ?? {};
  const name = metadata?.properties?.name;
  const facts = [
    `API version: ${code(apiVersion)}, ${namespaced ? 'namespaced' : 'cluster-scoped'}`,
    others.length > 0 &&
      `Stored in that version, and also served with the same fields as ${others.map((other) => code(other.apiVersion)).join(', ')}`,
    `Names for \`kubectl\`: ${[plural, ...(shortNames ?? [])].map(code).join(', ')}`,
    name && `\`metadata.name\`: ${limitsOf(name).join('; ')}`,
    columns && `Columns: ${columns.map((each) => code(each.name) + (each.priority ? ' (wide)' : '')).join(', ')}`,
    scale && `\`kubectl scale\` sets ${code(scale.specReplicasPath.slice(1))}`,
    ...[...(validations ?? []), ...(spec?.['x-kubernetes-validations'] ?? [])].map(
      ({ rule, message }) => `Rule: ${message ?? code(rule)}`,
    ),
  ];
  const list = facts.flatMap((fact) => (fact ? [`- ${fact}`] : [])).join('\n');
  return [`## ${kind}`, description, list, ...section(kind, 'spec', spec), ...section(kind, 'status', status)].join(
    '\n\n',
  );
}

function section(kind: string, root: string, schema: Schema | undefined): string[] {
  const rows = fieldRows(schema ?? {}, summary).map((row) => [
    row.field,
    row.type,
    row.default,
    row.limits,
    row.description,
  ]);
  if (rows.length === 0) return [];
  return [`### ${kind} ${root}`, table(['Field', 'Type', 'Default', 'Limits', 'Meaning'], rows)];
}
