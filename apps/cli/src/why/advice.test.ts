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
