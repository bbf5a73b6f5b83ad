import { crdsOf } from '@flotilla/manifests/generate';
import type { Operator } from '@flotilla/runtime';
import * as z from 'zod';
import { chartOf } from './charts.ts';
import { commonValues } from './common-values.ts';
import { dashboardOf } from './dashboard.ts';
import { chartFile, jsonFile, LIBRARY_CHART, readmeFile, yamlFile } from './formats.ts';
import { rightsOf } from './rights.ts';
import { valuesSchema, valuesYaml } from './values.ts';
import { referencePage } from './reference.ts';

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
    [`docs/${name}/reference.md`]: referencePage(operator),
  };
}
