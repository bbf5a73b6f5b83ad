import type { Operator } from '@flotilla/runtime';
import * as z from 'zod';
import { declaredVersion } from '../workspace.ts';
import { healthChecks } from './argocd.ts';
import { globalValues } from './common-values.ts';
import { flagsPage } from './flags-page.ts';
import { chartFile, dependencyOn, jsonFile, LIBRARY_CHART, readmeFile, yamlFile } from './formats.ts';
import { OPERATORS } from './project.ts';
import { valuesPage } from './values-page.ts';
import { anyObject, valuesSchema, valuesYaml } from './values.ts';

const DESCRIPTION = 'All Flotilla operators, each with a switch.';

export function umbrellaFiles(operators: readonly Operator[]): Record<string, string> {
  const switches = OPERATORS.map((name) => {
    const values = z.looseObject({ enabled: z.boolean().default(true).describe(`Install the ${name} operator.`) });
    return [name, values.prefault({}).describe(`Takes every value of the ${name} chart.`)] as const;
  });
  const values = z.strictObject({
    global: z.strictObject(globalValues).prefault({}).describe('Settings that all operators share.'),
    ...Object.fromEntries(switches),
    enabled: z.boolean().optional().describe('For a chart that has this one as a dependency.'),
    common: anyObject.optional().describe('Filled by Helm for the library chart. Leave it unset.'),
  });
  return {
    'charts/flotilla/Chart.yaml': chartFile('flotilla', DESCRIPTION, undefined, {
      dependencies: [
        ...OPERATORS.map((name) => ({ ...dependencyOn(name, declaredVersion(name)), condition: `${name}.enabled` })),
        // Flux adds no dependency of a dependency. A library's templates serve every chart of the release.
        LIBRARY_CHART,
      ],
    }),
    'charts/flotilla/README.md': readmeFile('flotilla', DESCRIPTION, 'docs/install.md'),
    'charts/flotilla/values.yaml': valuesYaml(values),
    'charts/flotilla/values.schema.json': jsonFile(valuesSchema(values)),
    'charts/flotilla/generated/argocd-cm.yaml': yamlFile(healthChecks(operators)),
    'docs/values.md': valuesPage(operators),
    'docs/flags.md': flagsPage(operators),
  };
}
