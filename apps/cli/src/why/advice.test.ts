import { expect, test } from 'vitest';
import { adviceFor } from './advice.ts';

test('for vanished fields, getting them back comes before approving their loss', () => {
  const resource = { kind: 'Interconnect', metadata: { name: 'mesh', namespace: 'shop' } };
  const state = { health: 'stalled', reason: 'FieldsVanished', message: '', approvalNeeded: true };
  expect(adviceFor(resource, state, { children: [], inputs: [] })).toEqual([
    expect.stringContaining('Install the CRD'),
    expect.stringContaining('flotilla approve'),
  ]);
});

test('the object behind a conflict may hold a key, so nobody is told to delete it', () => {
  const resource = { kind: 'Interconnect', metadata: { name: 'mesh', namespace: 'shop' } };
  const state = { health: 'stalled', reason: 'Conflict', message: '' };
  expect(adviceFor(resource, state, { children: [], inputs: [] })).toEqual([
    expect.not.stringMatching(/remove|delete/i),
  ]);
});

test('a window that cannot be read is to be corrected, and its restart can go now', () => {
  const status = { conditions: [{ type: 'InvalidRestartWindow', status: 'True' }] };
  const resource = { kind: 'Interconnect', metadata: { name: 'mesh', namespace: 'shop' }, status };
  const state = { health: 'ready', updatePending: true, nextRestart: { waitsFor: 'Request' } };
  expect(adviceFor(resource, state, { children: [], inputs: [] })).toEqual([
    expect.stringMatching(
      /kubectl annotate --overwrite interconnect\/mesh .*--field-manager=flotilla flotilla.io\/restart-window=/,
    ),
    expect.stringContaining('flotilla restart interconnect/mesh'),
  ]);
});
