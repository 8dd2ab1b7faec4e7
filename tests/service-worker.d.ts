/** What the build puts in front of the service worker: the hash of each file, by its path. */
declare const SITE: { version: string; files: Record<string, string> };
