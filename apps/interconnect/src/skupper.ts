// What Qpid Dispatch accepts and its successor, skupper-router, exits on.
import { when, type Finding } from './findings.ts';
import type { Mesh, Origin } from './mesh.ts';
import { tlsFaults } from './warnings.ts';

export function skupperRefusals(mesh: Mesh): Finding[] {
  const { logLevel } = mesh.spec.deploymentPlan;
  return [
    ...when(mesh.linkRoutes.length > 0, 'spec.linkRoutes', 'skupper-router has no link routes'),
    ...lacking(mesh.addresses, ['waypoint', 'ingressPhase', 'egressPhase', 'enableFallback']),
    ...lacking(mesh.autoLinks, ['phase', 'fallback']),
    ...when(
      logLevel === 'trace' || logLevel === 'notice',
      'spec.deploymentPlan.logLevel',
      `skupper-router has no level ${logLevel ?? ''}`,
    ),
    // It checks its TLS settings at start, where Dispatch fails each connection.
    ...tlsFaults(mesh),
  ];
}

function lacking<Item extends Origin>(items: readonly Item[], keys: readonly (keyof Item & string)[]): Finding[] {
  return items.flatMap((item) =>
    keys.flatMap((key) =>
      when(item[key] !== undefined && item[key] !== false, `${item.field}.${key}`, `skupper-router has no ${key}`),
    ),
  );
}
