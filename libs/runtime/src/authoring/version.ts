/** Set by the bundler. */
declare const FLOTILLA_VERSION: string | undefined;

export const VERSION: string = typeof FLOTILLA_VERSION === 'string' ? FLOTILLA_VERSION : 'development';
