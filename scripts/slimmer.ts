/** Parts of libraries that are never called, and that a command would still parse at its start: what stands for each. */
export const SLIMMER: readonly (readonly [RegExp, string])[] = [
  // Half of zod is translations.
  [/\/zod\/v4\/locales\/index\.js$/, "export { default as en } from './en.js';"],
  // Of the Kubernetes client only the kubeconfig's part is used. Its generated API costs 0.5 s and 70 MiB.
  [/\/client-node\/dist\/index\.js$/, "export * from './config.js';"],
  [
    /\/client-node\/dist\/gen\/index\.js$/,
    "export * from './configuration.js'; export * from './servers.js';",
  ],
  [/\/node-fetch\/lib\/index\.m?js$/, 'export let Headers; export default undefined;'],
];
