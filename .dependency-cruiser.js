// The import directions: each folder of src/ may import itself and the folders listed for it.
const BASE = ['cache', 'concurrency', 'messages', 'formats', 'model', 'yaml'];
const BELOW_ENGINE = [
  ...BASE,
  'http',
  'programs',
  'template',
  'scripting',
  'workspace',
  'git',
  'render',
  'kube',
  'apply',
  'generators',
  'state',
];
const ENGINE = [...BELOW_ENGINE, 'engine'];

const MAY_IMPORT = {
  cache: [],
  concurrency: [],
  messages: [],
  formats: ['messages'],
  model: ['messages', 'formats'],
  yaml: ['messages', 'formats', 'model'],
  http: BASE,
  programs: [...BASE, 'http'],
  template: BASE,
  scripting: BASE,
  workspace: [...BASE, 'http', 'programs'],
  git: [...BASE, 'http', 'programs', 'workspace'],
  render: [...BASE, 'http', 'programs', 'workspace', 'git'],
  kube: [...BASE, 'http', 'programs'],
  apply: [...BASE, 'scripting', 'kube'],
  generators: [...BASE, 'http', 'template', 'scripting', 'workspace', 'render', 'kube'],
  state: [...BASE, 'kube'],
  engine: BELOW_ENGINE,
  activities: ENGINE,
  workflows: ['messages', 'model'],
  offline: [...ENGINE, 'argocd'],
  argocd: ENGINE,
  install: [...BASE, 'programs', 'kube', 'state', 'argocd'],
  worker: [...ENGINE, 'activities', 'argocd', 'operate'],
  operate: [...ENGINE, 'offline', 'install', 'argocd'],
  ui: [...ENGINE, 'operate'],
  dev: [...BASE, 'http', 'kube', 'install', 'programs'],
};

// These name the types of values that they are handed, and may load nothing from there.
const MAY_IMPORT_TYPES = {
  state: ['workspace'],
  workflows: ['state', 'engine', 'activities'],
  ui: ['offline'],
};

const folders = (names) => `^src/(${names.join('|')})/`;
const AT_RUN_TIME = { dependencyTypesNot: ['type-only'] };

export default {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
      name: `imports-of-${folder}`,
      severity: 'error',
      from: { path: folders([folder]) },
      to: { path: '^src/', pathNot: folders([folder, ...allowed, ...(MAY_IMPORT_TYPES[folder] ?? [])]) },
    })),
    ...Object.entries(MAY_IMPORT_TYPES).map(([folder, others]) => ({
      name: `only-types-for-${folder}`,
      severity: 'error',
      from: { path: folders([folder]) },
      to: { path: folders(others), ...AT_RUN_TIME },
    })),
    {
      name: 'every-folder-has-directions',
      severity: 'error',
      from: { path: '^src/', pathNot: folders([...Object.keys(MAY_IMPORT), 'cli']) },
      to: {},
    },
    {
      name: 'workflows-and-rules-do-no-io',
      severity: 'error',
      from: { path: ['^src/workflows/', '/rules/'] },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'rules-call-no-step',
      severity: 'error',
      from: { path: '/rules/' },
      to: {
        path: folders(['engine', 'kube', 'workspace', 'git', 'render', 'apply', 'http', 'programs']),
        pathNot: '/rules/',
        ...AT_RUN_TIME,
      },
    },
    {
      name: 'only-the-edge-knows-temporal',
      severity: 'error',
      from: { path: folders(ENGINE) },
      to: { path: 'node_modules/@temporalio/' },
    },
    {
      name: 'the-browser-loads-no-server-code',
      severity: 'error',
      from: { path: '^src/ui/browser/' },
      to: {
        path: '^src/',
        pathNot: '^src/(ui/browser/|formats/|messages/|operate/why/attention)',
        ...AT_RUN_TIME,
      },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'source-imports-no-tests',
      severity: 'error',
      from: { path: '^src/' },
      to: { path: '^(test|scripts)/' },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    // An import of a type counts too.
    tsPreCompilationDeps: true,
  },
};
