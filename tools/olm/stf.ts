// Service Telemetry Framework's bundle requires the original's package by name, and a bundle can have only one name.
import { csvOf, INSTALL_MODES, type Bundle } from './bundle.ts';

/** `flotilla preflight` knows that it is ours by its ClusterServiceVersion, whose name begins with `flotilla-`. */
export const STF_BUNDLE: Bundle = {
  packageName: 'amq7-interconnect-operator',
  csv: csvOf(
    'flotilla-stf',
    { 'alm-examples': '[]', capabilities: 'Basic Install', categories: 'Streaming & Messaging' },
    {
      // Above the vendor's 1.10, the least that the framework takes.
      version: '1.99.0',
      displayName: 'Flotilla placeholder for Service Telemetry Framework',
      description:
        "This empty package is Flotilla's, not Red Hat's, and is not AMQ Interconnect. It installs nothing. It has the " +
        "name that Service Telemetry Framework requires, so that Flotilla's interconnect operator can run the routers.",
      installModes: INSTALL_MODES.map((type) => ({ type, supported: true })),
      customresourcedefinitions: {},
      install: { strategy: 'deployment', spec: { deployments: [] } },
    },
  ),
  others: [],
};
