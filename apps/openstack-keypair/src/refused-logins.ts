// The record in a KeyPair's status by which the back-off after a refused login outlasts the process.
import * as z from 'zod';

export const refusedLogins = z.object({
  count: z.int().min(1).describe('How many logins Keystone has refused in a row.'),
  lastTime: z.iso.datetime().max(32).describe('When it refused the last one.'),
  message: z.string().max(128).describe('What was reported then.'),
  credentials: z
    .string()
    .max(64)
    .describe(
      'Tells the credentials from others. For a Secret, a digest of its data and its uid, which only its readers know. For the default credentials, a digest that leaves out the password.',
    ),
  fileTime: z.string().max(32).optional().describe("When the default credentials' file was written."),
});

export type RefusedLogins = z.infer<typeof refusedLogins>;

/** Which credentials a record is about. */
export type Stamp = Pick<RefusedLogins, 'credentials' | 'fileTime'>;

/** A process that has not yet heard of the stored record must not lower its count. */
export function furthest(stored: RefusedLogins | undefined, seen: RefusedLogins): RefusedLogins {
  return stored?.credentials === seen.credentials && stored.count > seen.count ? stored : seen;
}
