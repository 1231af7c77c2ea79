// The import directions: each folder of src/ may import itself and the folders listed for it.
const BELOW_ACTIVITIES = [
  'model',
  'yaml',
  'decide',
  'template',
  'scripting',
  'render',
  'kube',
  'apply',
  'generators',
];

const MAY_IMPORT = {
  model: ['yaml'],
  yaml: ['model'],
  decide: ['model'],
  template: ['model', 'yaml'],
  scripting: ['model', 'yaml', 'decide'],
  render: ['model', 'yaml'],
  kube: ['model', 'yaml'],
  apply: ['model', 'yaml', 'decide', 'scripting', 'kube'],
  generators: ['model', 'yaml', 'template', 'scripting', 'render', 'kube'],
  offline: BELOW_ACTIVITIES,
  activities: BELOW_ACTIVITIES,
  workflows: ['model', 'decide'],
  worker: [...BELOW_ACTIVITIES, 'activities', 'workflows', 'sandbox'],
  operate: [...BELOW_ACTIVITIES, 'offline', 'install', 'sandbox'],
  install: ['model', 'kube'],
  sandbox: ['model', 'kube'],
  dev: ['model', 'yaml', 'kube', 'install', 'sandbox'],
};

const folders = (names) => `^src/(${names.join('|')})/`;

export default {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
      name: `imports-of-${folder}`,
      severity: 'error',
      from: { path: folders([folder]) },
      to: { path: '^src/', pathNot: folders([folder, ...allowed]) },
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
      from: { path: folders(['workflows', 'decide']) },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'workflows-load-no-library',
      comment: 'Each workflow run evaluates its imports again: zod alone would double its cost.',
      severity: 'error',
      from: { path: '^src/workflows/index' },
      to: { path: 'node_modules/(?!@temporalio/)', reachable: true },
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
    // Only what is loaded at run time counts: a type may come from anywhere.
    tsPreCompilationDeps: false,
  },
};
