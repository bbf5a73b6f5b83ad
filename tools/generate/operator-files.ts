import { kindsIn } from '@flotilla/manifests';
import { crdsOf } from '@flotilla/manifests/generate';
import type { Operator } from '@flotilla/runtime';
import * as z from 'zod';
import { chartOf } from './charts.ts';
import { commonValues } from './common-values.ts';
import { dashboardOf } from './dashboard.ts';
import { chartFile, jsonFile, LIBRARY_CHART, markdownFile, readmeFile, yamlFile } from './formats.ts';
import { rightsOf, rightsTable } from './rights.ts';
import { valuesSchema, valuesTable, valuesYaml } from './values.ts';
import { referenceOf } from './reference.ts';

export function operatorFiles(operator: Operator): Record<string, string> {
  const { name, description, apis, minKubernetes } = operator;
  const chart = chartOf(operator);
  const rights = rightsOf(operator, chart);
  const values = z.strictObject({ ...chart.values, ...commonValues(name, { ...chart, ...rights }) });
  const crds = crdsOf(apis, minKubernetes).map(
    (crd) => [`charts/${name}/generated/crds/${crd.spec.names.plural}.yaml`, yamlFile(crd)] as const,
  );
  return {
    ...Object.fromEntries(crds),
    [`charts/${name}/generated/rights.yaml`]: yamlFile(rights),
    [`charts/${name}/generated/dashboard.json`]: jsonFile(dashboardOf(operator)),
    [`charts/${name}/Chart.yaml`]: chartFile(name, description, minKubernetes, {
      // Templates read the name from here, since an alias changes `.Chart.Name`.
      annotations: { 'flotilla.io/operator': name },
      dependencies: [LIBRARY_CHART],
    }),
    [`charts/${name}/README.md`]: readmeFile(name, description, `docs/${name}/guide.md`),
    [`charts/${name}/values.yaml`]: valuesYaml(values),
    [`charts/${name}/values.schema.json`]: jsonFile(valuesSchema(values)),
    [`docs/${name}/values.md`]: markdownFile(
      `# Values of the ${name} chart`,
      `In the umbrella chart, put these under \`${name}\`, except for \`global\`. An unknown key is refused. The [guide](guide.md) has examples.`,
      valuesTable(values),
      "## The operator's rights",
      '"Watched" is the whole cluster, or each of `watchNamespaces` if that is set.',
      rightsTable(rights),
    ),
    [`docs/${name}/reference.md`]: markdownFile(
      `# ${name}: field reference`,
      'The operator applies the defaults. It never writes them into your resource.',
      ...kindsIn(apis).map(referenceOf),
    ),
  };
}
