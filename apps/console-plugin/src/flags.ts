import { schemas } from '@flotilla/runtime';
import * as z from 'zod';
import { overrides } from './config/overrides.ts';
import { DEFAULT_PLUGIN_IMAGES, DEFAULT_STANDALONE_IMAGE, IMAGE, parseImages, rank } from './images.ts';

export const flags = z.object({
  consolePluginImages: z
    .string()
    .refine(
      (text) => parseImages(text) !== undefined,
      'must be one image, or default=IMAGE;4.15.0=IMAGE;4.22.0=IMAGE with the versions in rising order',
    )
    .default(DEFAULT_PLUGIN_IMAGES)
    .describe('The image for plugin mode, or one for each OpenShift version: `default=IMAGE;4.15.0=IMAGE`, rising.'),
  standaloneImage: z
    .string()
    .regex(IMAGE, 'must be one image')
    .default(DEFAULT_STANDALONE_IMAGE)
    .describe('The image for standalone mode.'),
  netobservRelease: z
    .string()
    .refine((text) => text === '' || rank(text) !== undefined, 'must be a release of NetObserv, such as 1.12.0')
    .default('')
    .describe("The release of NetObserv, such as 1.12.0, for an image that has a digest or lacks NetObserv's tag."),
  configOverrides: overrides
    .prefault('{}')
    .describe("JSON that is merged over the `config.yaml` of the console's backend."),
  besideNetobserv: z
    .boolean()
    .default(false)
    .describe('Run beside the full NetObserv operator, under other names, while `consolePlugin.enable` is false.'),
  certificateNamespaces: z
    .array(schemas.dnsLabel)
    .default([])
    .describe(
      'The only namespaces whose Secrets may be used: sources of copies, and `spec.namespace`. Empty means all.',
    ),
});

export type Flags = z.output<typeof flags>;
