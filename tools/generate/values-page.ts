// docs/values.md: what all charts share, once, and then each operator's own values and rights.
import type { PolicyRule } from '@flotilla/kube-client';
import type { Operator } from '@flotilla/runtime';
import * as z from 'zod';
import { chartOf } from './charts.ts';
import { commonValues, globalValues } from './common-values.ts';
import { code, fieldRows, namesIn, table, type Summary } from './fields.ts';
import { markdownFile } from './formats.ts';
import { rightsOf, type Rights } from './rights.ts';
import { valuesSchema, type Values } from './values.ts';

const WRITE = 'get, list, watch, create, patch, delete';

export function valuesPage(operators: readonly Operator[]): string {
  const { global: _global, common: _common, ...shared } = commonValues('OPERATOR', {});
  return markdownFile(
    '# Chart values',
    "In the umbrella chart, put an operator's values under its name, and `global` at the top. An unknown key is refused. " +
      '`helm show values` prints every default, those of images too.',
    `In the tables of rights, "watched" is the whole cluster, or each of \`watchNamespaces\`, and "manage" is ${WRITE}.`,
    '## Under `global`',
    valuesTable(globalValues),
    '## Every operator',
    valuesTable(shared, (path) =>
      ['children', 'monitoring'].includes(path) ? `Fields as in \`global.${path}\`.` : undefined,
    ),
    ...operators.flatMap(operatorSection),
  );
}

function operatorSection(operator: Operator): string[] {
  const chart = chartOf(operator);
  const rights = rightsOf(operator, chart);
  const images: Summary = (_, block) => (block.properties?.repository ? namesIn(block) : undefined);
  return [
    `## ${operator.name}`,
    ...(Object.keys(chart.values).length > 0 ? [valuesTable(chart.values, images)] : []),
    ...(rights.needsCluster
      ? ['It needs cluster-wide rights, so `rbac.namespaced` and `rbac.allowTeamInstalls` cannot be used.']
      : []),
    rightsTable(rights),
  ];
}

function valuesTable(values: Values, summary?: Summary): string {
  const rows = fieldRows(valuesSchema(z.strictObject(values)), summary).map((row) => {
    const choices = row.limits.startsWith('`') ? ` One of ${row.limits}.` : '';
    return [row.field, row.type, row.default, row.description + choices];
  });
  return table(['Value', 'Type', 'Default', 'Meaning'], rows);
}

function rightsTable({ operator }: Rights): string {
  const rows = operator.flatMap(({ scope, name = '', when = {}, rules }) => {
    const where = {
      cluster: 'Cluster',
      watched: 'Watched',
      operator: 'Own namespace',
      namespace: `Namespace ${code(name)}`,
      value: `In ${code(name)}`,
    }[scope];
    const conditions = Object.entries(when).map(([value, set]) => `${set ? 'with' : 'without'} ${code(value)}`);
    const byVerbs = Map.groupBy(rules, ({ verbs }) => verbs.join(', ').replace(WRITE, 'manage'));
    const granted = Array.from(byVerbs, ([verbs, same]) => `**${verbs}:** ${objectsOf(same)}.`);
    return [[[where, ...conditions].join(', '), granted.join(' ')]];
  });
  return table(['Where', 'Rights'], rows);
}

function objectsOf(rules: readonly PolicyRule[]): string {
  const all = rules.flatMap(({ resources, resourceNames }) => (resourceNames ? [] : resources));
  const some = rules.flatMap(({ resources, resourceNames = [] }) =>
    resources.flatMap((resource) => resourceNames.map((name) => ({ resource, name }))),
  );
  const named = Array.from(
    Map.groupBy(some, ({ resource }) => resource),
    ([resource, objects]) => `${resource} (only ${objects.map(({ name }) => code(name)).join(', ')})`,
  );
  return [...all, ...named].join(', ');
}
